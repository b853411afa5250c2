//! Writes backlogs of a chosen shape straight into a directory's `raw/`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use serde_json::{Value, json};
use silt_config::Source;
use silt_demo::{Kind, Sample};
use silt_gzip::gzip;
use silt_lake::SourceLake;
use silt_transform::{Output, Place, Seq, Transformer};

#[derive(clap::Args)]
pub struct Shape {
    #[arg(long, default_value = "json")]
    kind: Kind,
    #[arg(long)]
    objects: u32,
    /// Per object
    #[arg(long)]
    lines: u32,
    /// The time that the events span. Zero is a stuck clock
    #[arg(long, default_value = "23h")]
    span: SignedDuration,
    /// Every object spans all of that time, rather than its share
    #[arg(long)]
    shuffled: bool,
    /// Each JSON line also gets five fields out of this many names
    #[arg(long, default_value_t = 0)]
    field_names: u32,
    /// Also write each object's log text into this folder
    #[arg(long)]
    text_to: Option<PathBuf>,
}

pub fn write(lake: &Path, shape: &Shape) -> Result<Value> {
    let transformer = Transformer::new(&Source::default())?;
    let start: Timestamp = "2023-01-01T00:00:00Z".parse()?;
    let write_object = |index: u32| -> Result<usize> {
        let share = shape.span.div_f64(shape.objects.into());
        let (from, span) =
            if shape.shuffled { (start, shape.span) } else { (start + share * index as i32, share) };
        let mut random = fastrand::Rng::with_seed(index.into());
        let mut text = String::new();
        for line in Sample::new(shape.kind, index.into(), from, span.div_f64(shape.lines.into()))
            .take(shape.lines as usize)
        {
            text += &line;
            for _ in 0..shape.field_names.min(5) {
                text.pop();
                text += &format!(r#","f{}":{}}}"#, random.u32(..shape.field_names), random.u16(..));
            }
            text.push('\n');
        }
        let arrival = from + span * 2;
        let origin = format!("{:016x}", random.u64(..));
        let mut output = Output::default();
        let place = Place::new(arrival, &origin, Seq::Lines(1));
        transformer.text(text.as_bytes(), &place, &mut output);
        let folder = lake.join("raw/app").join(SourceLake::hour_of(arrival));
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(format!("acme-app-1-{index:08}-{origin}.json.gz")), gzip(&output.json))?;
        if let Some(folder) = &shape.text_to {
            std::fs::write(folder.join(format!("{index}.log")), &text)?;
        }
        Ok(text.len())
    };
    let text_bytes = (0..shape.objects).into_par_iter().map(write_object).sum::<Result<usize>>()?;
    Ok(json!({"text_bytes": text_bytes, "rows": u64::from(shape.objects) * u64::from(shape.lines)}))
}
