//! The threads that compile.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use shadekiln_queries::{Cancelled, Database, lock};

/// Passes recurse on the depth of regions, and parsers on that of expressions. At the limits, an
/// unoptimised naga needs 180 MB. It is reserved, and only what is used is touched.
pub const STACK_SIZE: usize = 256 << 20;

pub enum Threads {
    Pool(rayon::ThreadPool),
    /// For one unit, starting threads would take longer than the work. WebAssembly has none.
    Caller,
}

impl Threads {
    /// With a `count` of 0 there is one for each core.
    pub fn start(count: usize) -> io::Result<Threads> {
        if cfg!(target_family = "wasm") {
            return Ok(Threads::Caller);
        }
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(STACK_SIZE)
            .thread_name(|index| format!("kiln-{index}"));
        builder.build().map(Threads::Pool).map_err(|reason| {
            let size = STACK_SIZE >> 20;
            let message = format!("cannot start the threads, with {size} MiB of stack for each");
            io::Error::other(format!("{message}: {reason}; try fewer, or allow more memory"))
        })
    }

    /// Runs `work` on a large stack, whatever the caller's is. Any query must run inside this.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self {
            Threads::Pool(pool) => pool.install(work),
            // A module's stack is set when it is linked.
            Threads::Caller if cfg!(target_family = "wasm") => work(),
            Threads::Caller => stacker::grow(STACK_SIZE, work),
        }
    }

    /// Runs `work` for each item, starting them in order. Call it inside [`Threads::enter`].
    pub fn map<'a, T: Sync, R: Send>(
        &self,
        db: &Database,
        items: &'a [T],
        work: impl Fn(&Database, &'a T) -> Result<R, Cancelled> + Sync,
    ) -> Result<Vec<R>, Cancelled> {
        let pool = match self {
            Threads::Pool(pool) if items.len() > 1 => pool,
            _ => return items.iter().map(|item| work(db, item)).collect(),
        };
        let (next, done) = (AtomicUsize::new(0), Mutex::new(Vec::with_capacity(items.len())));
        let take_items = |db: &Database| {
            let mut results = Vec::new();
            loop {
                let index = next.fetch_add(1, Relaxed);
                let Some(item) = items.get(index) else { break };
                results.push((index, work(db, item)));
            }
            lock(&done).append(&mut results);
        };
        pool.in_place_scope(|scope| {
            for _ in 1..items.len().min(pool.current_num_threads()) {
                let (db, take_items) = (db.clone(), &take_items);
                scope.spawn(move |_| take_items(&db));
            }
            take_items(db);
        });
        let mut results = std::mem::take(&mut *lock(&done));
        results.sort_unstable_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
