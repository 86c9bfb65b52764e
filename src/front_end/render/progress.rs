//! Progress on stderr: bars on a terminal, plain lines in a log.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::safe;
use crate::workflow::execute::Progress;

pub struct Console {
    bars: Option<MultiProgress>,
    running: RefCell<BTreeMap<String, Step>>,
}

struct Step {
    text: String,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Console {
    pub fn new() -> Self {
        let bars = std::io::stderr().is_terminal().then(MultiProgress::new).filter(|bars| !bars.is_hidden());
        Self { bars, running: RefCell::default() }
    }

    /// Says what is still running. Some CI systems end a job that prints nothing for ten minutes.
    pub fn remind(&self) {
        for (subject, step) in self.running.borrow().iter().filter(|(_, step)| step.bar.is_none()) {
            self.line(subject, &format!("{} ({} so far)", step.text, elapsed(step)));
        }
    }

    pub fn clear(&self) {
        self.running.take().into_values().filter_map(|step| step.bar).for_each(|bar| bar.finish_and_clear());
    }
}

fn elapsed(step: &Step) -> humantime::FormattedDuration {
    humantime::format_duration(Duration::from_secs(step.started.elapsed().as_secs()))
}

impl Progress for Console {
    fn step(&self, subject: &str, text: &str) {
        let earlier = match self.running.borrow_mut().remove(subject) {
            Some(step) if step.text == text => Some(step),
            other => other.and_then(|step| step.bar).map(|bar| bar.finish_and_clear()).and(None),
        };
        let step = earlier.unwrap_or_else(|| {
            let bar = self.bars.as_ref().map(|bars| {
                let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {prefix:.bold}: {wide_msg}");
                let bar =
                    ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
                let bar = bars.add(bar.with_prefix(safe(subject)).with_message(safe(text)));
                bar.enable_steady_tick(Duration::from_millis(120));
                bar
            });
            if bar.is_none() {
                self.line(subject, text);
            }
            Step { text: text.into(), started: Instant::now(), bar }
        });
        self.running.borrow_mut().insert(subject.into(), step);
    }

    fn finished(&self, subject: &str, outcome: &str) {
        let step = self.running.borrow_mut().remove(subject);
        step.iter().filter_map(|step| step.bar.as_ref()).for_each(ProgressBar::finish_and_clear);
        self.line(subject, &step.map_or(outcome.into(), |step| format!("{outcome} ({})", elapsed(&step))));
    }

    fn line(&self, subject: &str, text: &str) {
        let line = format!("{}: {}", safe(subject), safe(text));
        // Progress that cannot be shown is no reason to stop an update.
        let _ = match &self.bars {
            Some(bars) => bars.println(line),
            None => writeln!(std::io::stderr(), "{line}"),
        };
    }
}
