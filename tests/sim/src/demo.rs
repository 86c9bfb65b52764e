//! The demo's story: the tag-bump example fails to deploy, and then the real `ngplan` gets it through.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Deployment, Sim, Switches, World};

const STACK: &str = "Nodes";
const BEFORE: &str = "examples/tag-bump/before.yaml";
const AFTER: &str = "examples/tag-bump/after.yaml";

type Told<T = ()> = Result<T, Box<dyn Error>>;

/// Tells the story to `out`, and fails if it does not go as told. `repository` is the checkout that has the example.
pub fn demo(ngplan: &Path, repository: &Path, out: &mut impl Write) -> Told {
    let mut world = World::new(Switches::default());
    world.add_cluster("prod", "1.33");
    let mut demo = Demo { sim: Sim::start(world), ngplan, repository, out };
    writeln!(demo.out, "This AWS is simulated, at {}. No account is used.", demo.sim.endpoint())?;
    writeln!(demo.out, "The ngplan binary and its AWS SDK are the real ones.")?;

    demo.heading(&format!("1. Stack {STACK} runs release 7.40.0"))?;
    expect(demo.deploy(BEFORE)?, "the first deployment failed")?;

    demo.heading("2. The release tag becomes 7.41.0, and a plain deployment fails")?;
    expect(!demo.deploy(AFTER)?, "the plain deployment passed")?;

    demo.heading("3. ngplan deploys the tags first, and holds the launch template version back")?;
    demo.ngplan(&["prepare", AFTER, "--stack-name", STACK, "--yes"])?;

    demo.heading("4. The same plain deployment now passes")?;
    expect(demo.deploy(AFTER)?, "the deployment failed after `ngplan prepare`")?;

    let world = demo.sim.world();
    let (rolls, drift) = (world.nodegroup("prod", "workers").roll_count(), world.drift(STACK).len());
    writeln!(demo.out, "\nIn the simulator, rolls of the nodes: {rolls}; properties that have drifted: {drift}.")?;
    expect((rolls, drift) == (1, 0), "the nodes should roll once, and leave no drift")
}

struct Demo<'a, W> {
    sim: Sim,
    ngplan: &'a Path,
    repository: &'a Path,
    out: &'a mut W,
}

impl<W: Write> Demo<'_, W> {
    fn heading(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "\n=== {text}\n")
    }

    /// Deploys as a user would without ngplan, and says whether that passed.
    fn deploy(&mut self, file: &str) -> Told<bool> {
        let template =
            std::fs::read_to_string(self.repository.join(file)).map_err(|error| format!("{file}: {error}"))?;
        writeln!(self.out, "(simulated) aws cloudformation deploy --template-file {file} --stack-name {STACK}")?;
        let deployed = self.sim.deploy(&Deployment::new(STACK, &template));
        if let Some(failure) = &deployed.failure {
            writeln!(self.out, "{failure}")?;
        }
        writeln!(self.out, "{STACK}: {}", deployed.status)?;
        Ok(deployed.succeeded())
    }

    fn ngplan(&mut self, args: &[&str]) -> Told {
        writeln!(self.out, "$ ngplan {}", args.join(" "))?;
        // One pipe keeps the plan and the progress in the order that they were printed.
        let (mut output, input) = io::pipe()?;
        let mut child = Command::new(self.ngplan)
            .args(args)
            .current_dir(self.repository)
            .env_clear()
            .envs(self.sim.env())
            // Windows opens no socket without it.
            .envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)))
            .stdin(Stdio::null())
            .stdout(input.try_clone()?)
            .stderr(input)
            .spawn()
            .map_err(|error| format!("{}: {error}", self.ngplan.display()))?;
        io::copy(&mut output, self.out)?;
        expect(child.wait()?.success(), "ngplan failed")
    }
}

fn expect(holds: bool, otherwise: &str) -> Told {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
