//! Connected components of a few small lists.

/// Merges the lists that have an item in common. The result is sorted throughout.
pub fn connected<T: Ord + Copy>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for mut list in lists.into_iter().filter(|list| !list.is_empty()) {
        let touches =
            |group: &mut Vec<T>| list.iter().any(|item| group.binary_search(item).is_ok());
        let touched: Vec<_> = groups.extract_if(.., touches).flatten().collect();
        list.extend(touched);
        list.sort();
        list.dedup();
        groups.push(list);
    }
    groups.sort();
    groups
}
