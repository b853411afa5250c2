use std::collections::HashMap;
use std::process::ExitCode;

use anyhow::Result;
use silt_config::Config;
use silt_lake::system_clock;
use silt_transform::Transformer;

use super::exit_code;
use crate::context::Context;
use crate::terminal::{complain, counted, say};

/// Check silt.yaml: its keys, the limits of AWS, its VRL programs and its tests
#[derive(clap::Args)]
pub(crate) struct Check {}

impl Check {
    pub(crate) fn run(self, context: &Context) -> Result<ExitCode> {
        let config = Config::load(context.config_path())?;
        let path = context.config_path().display();
        let mut problems = 0;
        let mut report = |problem: String| {
            complain(format_args!("{path}: {problem}"));
            problems += 1;
        };
        for problem in silt_config::stack_problems(context.config_path())? {
            report(problem.to_string());
        }
        let mut transformers = HashMap::new();
        for (name, source) in &config.sources {
            match Transformer::new(source) {
                Ok(transformer) => {
                    transformers.insert(name, transformer);
                }
                Err(error) => report(format!("sources.{name}.{error}")),
            }
        }
        for (index, example) in config.tests.iter().enumerate() {
            let title = example.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
            let title = format!("test {}{title}", index + 1);
            if let Err(unknown) = config.source(&example.source) {
                report(format!("{title}: {unknown}"));
            }
            // A source that does not compile has been reported already.
            let Some(transformer) = transformers.get(&example.source) else { continue };
            let diff = silt_check::differences(example, transformer, system_clock()());
            if !diff.is_empty() {
                report(format!("{title} failed (- expected, + found)\n  {}", diff.join("\n  ")));
            }
        }
        if problems == 0 {
            let sources = counted(config.sources.len() as u64, "source");
            say(format_args!(
                "{path} is valid: {sources}, {} passed",
                counted(config.tests.len() as u64, "test")
            ));
        }
        Ok(exit_code(problems == 0))
    }
}
