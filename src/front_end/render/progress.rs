//! Progress on stderr: bars on a terminal, plain lines in a log.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::detail::Detail;
use super::names::Names;
use super::safe_text::safe;
use super::words::about;
use crate::model::plan::Plan;
use crate::workflow::execute::{Progress, Stage};

/// Often enough for the spinner to look alive.
const SPINNER_INTERVAL: Duration = Duration::from_millis(120);

pub struct Console {
    /// `None` when stderr is not a terminal that can draw bars.
    bars: Option<MultiProgress>,
    /// The step that each subject is at.
    running: RefCell<BTreeMap<String, Step>>,
    stage: RefCell<Option<ShownStage>>,
    names: RefCell<Names>,
    detail: Detail,
}

struct ShownStage {
    stage: Stage,
    since: Instant,
    /// On a terminal it stays above the bars of the steps.
    bar: Option<ProgressBar>,
}

struct Step {
    text: String,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Step {
    fn elapsed(&self) -> humantime::FormattedDuration {
        humantime::format_duration(Duration::from_secs(self.started.elapsed().as_secs()))
    }

    fn clear_bar(&self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

impl Console {
    pub fn new(detail: Detail) -> Self {
        let bars = MultiProgress::new();
        let can_draw = std::io::stderr().is_terminal() && !bars.is_hidden();
        let bars = if can_draw { Some(bars) } else { None };
        Self { bars, running: RefCell::default(), stage: RefCell::default(), names: RefCell::default(), detail }
    }

    /// From now on, nodegroups go by the names that the plan was shown with.
    pub fn take_names_from(&self, plan: &Plan) {
        self.names.replace(Names::of(plan));
    }

    /// Says what is still running, unless a bar shows it.
    pub fn remind(&self) {
        self.show_stage();
        for (subject, step) in self.running.borrow().iter() {
            if step.bar.is_none() {
                self.line(subject, &format!("{} ({} so far)", step.text, step.elapsed()));
            }
        }
    }

    pub fn clear(&self) {
        for step in self.running.take().values() {
            step.clear_bar();
        }
        if let Some(bar) = self.stage.take().and_then(|shown| shown.bar) {
            bar.finish_and_clear();
        }
    }

    fn show_stage(&self) {
        let Some(shown) = &*self.stage.borrow() else { return };
        let text = self.printable(&describe(&shown.stage, shown.since.elapsed(), self.detail));
        match &shown.bar {
            Some(bar) => bar.set_message(text),
            None => self.print(text),
        }
    }

    fn printable(&self, text: &str) -> String {
        safe(self.names.borrow().in_text(text, None))
    }

    fn print(&self, line: String) {
        // Progress that cannot be shown is no reason to stop an update.
        let _ = match &self.bars {
            Some(bars) => bars.println(line),
            None => writeln!(std::io::stderr(), "{line}"),
        };
    }

    fn start(&self, subject: &str, text: &str, started: Instant) -> Step {
        let spinner = |bars| add_spinner(bars, self.printable(subject), self.printable(text));
        let bar = self.bars.as_ref().map(|bars| spinner(bars).with_elapsed(started.elapsed()));
        if bar.is_none() {
            self.line(subject, text);
        }
        Step { text: text.into(), started, bar }
    }
}

/// Such as `step 2 of 3, rolling Workers, about 25 min left`.
fn describe(stage: &Stage, spent: Duration, detail: Detail) -> String {
    let (first, last) = (stage.steps.start(), stage.steps.end());
    let steps = if first == last { format!("step {first}") } else { format!("steps {first} to {last}") };
    let mut clauses = vec![format!("{steps} of {}", stage.all_steps)];
    for (verb, nodegroups) in [("rolling", &stage.rolling), ("draining", &stage.draining)] {
        if !nodegroups.is_empty() {
            clauses.push(format!("{verb} {}", detail.list(nodegroups)));
        }
    }
    if let Some(estimate) = stage.minutes_left.filter(|minutes| *minutes > 0) {
        let left = estimate.saturating_sub((spent.as_secs() / 60).try_into().unwrap_or(i32::MAX));
        clauses.push(if left > 0 { format!("{} left", about(left)) } else { "taking longer than estimated".into() });
    }
    clauses.join(", ")
}

fn add_stage_bar(bars: &MultiProgress) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_msg:.bold}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    bars.insert(0, ProgressBar::new_spinner().with_style(style))
}

fn add_spinner(bars: &MultiProgress, subject: String, text: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {prefix:.bold}: {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar = bars.add(ProgressBar::new_spinner().with_style(style).with_prefix(subject).with_message(text));
    bar.enable_steady_tick(SPINNER_INTERVAL);
    bar
}

impl Progress for Console {
    fn step(&self, subject: &str, text: &str) {
        let mut running = self.running.borrow_mut();
        // The clock runs on from one step to the next, so that an outcome has the time of the whole work.
        let mut started = Instant::now();
        if let Some(earlier) = running.get(subject) {
            if earlier.text == text {
                return;
            }
            earlier.clear_bar();
            started = earlier.started;
        }
        running.insert(subject.into(), self.start(subject, text, started));
    }

    fn finished(&self, subject: &str, outcome: &str) {
        match self.running.borrow_mut().remove(subject) {
            Some(step) => {
                step.clear_bar();
                self.line(subject, &format!("{outcome} ({})", step.elapsed()));
            }
            None => self.line(subject, outcome),
        }
    }

    fn line(&self, subject: &str, text: &str) {
        self.print(format!("{}: {}", self.printable(subject), self.printable(text)));
    }

    fn stage(&self, stage: Stage) {
        if self.stage.borrow().as_ref().is_some_and(|shown| shown.stage == stage) {
            return;
        }
        let bar = self.stage.take().and_then(|earlier| earlier.bar).or_else(|| self.bars.as_ref().map(add_stage_bar));
        self.stage.replace(Some(ShownStage { stage, since: Instant::now(), bar }));
        self.show_stage();
    }

    fn wants_every_event(&self) -> bool {
        self.detail == Detail::Whole
    }
}
