//! Keeps the secrets that ngplan was given out of what AWS says.

use crate::template::app::App;

#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// The values of the parameters that are NoEcho or may reach user data.
    pub fn of(app: &App) -> Self {
        let mut secrets = Vec::new();
        for stack in &app.stacks {
            for (name, declared) in stack.template.parameters.iter().filter(|(name, _)| !stack.template.may_show(name))
            {
                let default = declared.default.as_deref().filter(|_| declared.no_echo);
                for value in stack.parameters.get(&**name).map(String::as_str).into_iter().chain(default) {
                    secrets.push(value.to_owned());
                    // AWS may quote one item of a list, and any text can be made a list with `Fn::Split`.
                    secrets.extend(value.split(',').map(|item| item.trim().to_owned()));
                }
            }
        }
        // Hiding a very short value would garble the text, and show where the value is.
        secrets.retain(|secret| secret.len() > 3);
        // A secret that contains another has to go first, or its other part would be left.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self(secrets)
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "****"))
    }
}
