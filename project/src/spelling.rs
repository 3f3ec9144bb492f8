//! Guesses what a misspelt word was meant to be.

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = word.to_lowercase();
    let length = word.chars().count();
    let most_edits = length.div_ceil(3).min(3);
    let mut ranked = Vec::new();
    for candidate in candidates {
        // Comparing lengths first keeps a folder of thousands of files cheap.
        if candidate.chars().count().abs_diff(length) > most_edits {
            continue;
        }
        let edits = strsim::osa_distance(&folded, &candidate.to_lowercase());
        if edits <= most_edits {
            ranked.push((edits, candidate != word, candidate));
        }
    }
    let (_, _, best) = ranked.into_iter().min()?;
    Some(best)
}

/// A hint for a `word` that is none of `known`.
pub fn suggest(word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(best) => format!("did you mean `{best}`?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("expected one of: {}", known.join(", ")),
    }
}
