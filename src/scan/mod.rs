//! Runs the pipeline from paths to a [`Report`], one image at a time on each thread.

#[cfg(test)]
mod damage_tests;
mod images;
mod link;
mod listing;
mod replace;
mod rows;
mod shared_ptx;
mod store;

use std::path::PathBuf;

use indicatif::ProgressBar;

pub(crate) use images::{Selection, Visit, Visited, visit};
pub(crate) use listing::ImageRow;

use crate::analysis::{Analyzer, Request};
use crate::input::Inputs;
use crate::module::ReadOptions;
use crate::report::Report;

/// What to read, and what to work out from it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub request: Request,
    pub read: ReadOptions,
    /// Globs over architecture names; all if there are none.
    pub archs: Vec<globset::GlobMatcher>,
    pub code: CodeChoice,
    /// Also look for zstd cubins outside fatbins.
    pub deep: bool,
    /// Threads; one for each core if `None`.
    pub jobs: Option<std::num::NonZeroUsize>,
    /// Assemble PTX with this program first, for final figures.
    pub ptxas: Option<PathBuf>,
}

/// Which images get rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum CodeChoice {
    /// Machine code, and PTX that has no machine code beside it
    #[default]
    Auto,
    /// Only machine code
    #[value(alias = "amdgpu")]
    Cubin,
    /// Only PTX
    Ptx,
    /// Machine code and PTX
    All,
}

/// Reads everything under `paths`. What cannot be read becomes a problem in the report.
pub(crate) fn scan(paths: &[PathBuf], settings: &Settings, progress: &ProgressBar) -> Report {
    scan_inputs(&Inputs::find(paths), settings, progress)
}

/// Reads a file that is already in memory. `name` stands for its path in the report.
pub(crate) fn scan_bytes(name: &str, bytes: Vec<u8>, settings: &Settings) -> Report {
    scan_inputs(&Inputs::given(name, bytes), settings, &ProgressBar::hidden())
}

fn scan_inputs(inputs: &Inputs, settings: &Settings, progress: &ProgressBar) -> Report {
    let analyzer = Analyzer::new(&settings.request);
    let selection = Selection {
        archs: &settings.archs,
        code: settings.code,
        deep: settings.deep,
        superseded: false,
        // Their kernels are missing from the report, which must say so.
        opaque: true,
        jobs: settings.jobs,
    };
    let shared_ptx = shared_ptx::SharedPtx::default();
    let store = store::Store::new();
    let Visited { results: mut outcomes, problems, mut warnings, losses } =
        visit(inputs, &selection, progress, |image| {
            rows::analyse(image, settings, &analyzer, &shared_ptx, &store)
        });
    link::analyse_waiting(&mut outcomes, &analyzer, &store, settings.jobs);
    let kernels = store.into_rows();
    let left_out = replace::prefer_linked(&mut outcomes, &kernels);
    warnings.extend(analyzer.unused_assumptions());
    let mut report = Report { kernels, problems, warnings, losses, ..Report::default() };
    rows::collect(outcomes, &mut report);
    report.skipped.extend(left_out);
    report
}
