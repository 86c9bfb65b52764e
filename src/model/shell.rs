//! Commands that ngplan suggests, quoted so that users' text stays text.

use crate::model::plan::StackId;

pub fn command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quote = |word: &str| {
        let word = word.replace(char::is_control, "?");
        shlex::try_quote(&word).map(std::borrow::Cow::into_owned).unwrap_or_default()
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// The region is given, since a stack of a cloud assembly need not be in the default one.
pub fn doctor(stack: &StackId) -> String {
    let region = stack.region.iter().flat_map(|region| ["--region", region]);
    command(["ngplan", "doctor", "--stack-name", &stack.name].into_iter().chain(region))
}
