//! Commands that ngplan suggests, quoted so that users' text stays text.

pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quote = |word: &str| {
        let word = word.replace(char::is_control, "?");
        shlex::try_quote(&word).map(std::borrow::Cow::into_owned).unwrap_or_default()
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}
