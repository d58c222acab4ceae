//! From one image to its rows.

use std::io;
use std::sync::Arc;

use super::images::Visit;
use super::shared_ptx::SharedPtx;
use super::{Settings, link};
use crate::analysis::{Analyzer, Rows, Unit};
use crate::container::{Image, Kind, Opaque};
use crate::module::{Module, ReadError};
use crate::report::{Code, Report, Skipped};
use crate::{amdgpu, cubin, ptx, wrap};

/// What became of one image.
pub(super) enum Outcome {
    Analysed {
        rows: Rows,
        /// It is, or may be, the output of a device link.
        linked: bool,
    },
    /// It must be analysed with the objects that it will be linked with.
    Waiting(Box<Unit>),
    Skipped {
        image: Box<Skipped>,
        /// It is code that a device link will compile.
        awaits_link: bool,
    },
}

pub(super) fn analyse(
    mut visit: Visit,
    settings: &Settings,
    analyzer: &Analyzer,
    shared_ptx: &SharedPtx,
) -> io::Result<Outcome> {
    let (found, mut arch) = (visit.found, visit.arch.take());
    let (file, member, image) = (found.file.clone(), found.member.clone(), &found.image);
    let Some(code) = image.kind.code() else {
        let code = image.kind.name().to_owned();
        let reason = image.kind.why_no_figures().unwrap_or_default().to_owned();
        let awaits_link = matches!(image.kind, Kind::Opaque(Opaque::LtoIr | Opaque::Bitcode));
        let image = Box::new(Skipped { file, member, arch, code, reason, replaced: false });
        return Ok(Outcome::Skipped { image, awaits_link });
    };
    let (read_as, mut module) =
        read(code, visit.unpack()?, image, settings, shared_ptx).map_err(io::Error::other)?;
    if read_as != code {
        arch = None;
    }
    let arch = arch.or_else(|| module.arch.clone()).as_deref().unwrap_or("unknown").into();
    module.source = module.source.or_else(|| image.source.as_deref().map(Arc::from));
    let linked = read_as != Code::Ptx
        && read_as == code
        && !module.relocatable
        && module.device_linked != Some(false);
    let unit = Unit { file, member, arch, code: read_as, module };
    if link::must_wait(&unit.module) {
        return Ok(Outcome::Waiting(Box::new(unit)));
    }
    let mut rows = analyzer.program(vec![unit]).pop().unwrap_or_default();
    rows.kernels.shrink_to_fit();
    Ok(Outcome::Analysed { rows, linked })
}

/// Also gives the kind of code that was read in the end, since PTX may be assembled first.
fn read(
    code: Code,
    bytes: &[u8],
    image: &Image,
    settings: &Settings,
    shared_ptx: &SharedPtx,
) -> Result<(Code, Module), ReadError> {
    let options = settings.read;
    let read_ptx = |text: &[u8]| {
        let module = ptx::read(text, options)?;
        Ok::<_, ReadError>(Module {
            relocatable: module.relocatable || image.relocatable,
            ..module
        })
    };
    Ok(match (code, &settings.ptxas) {
        (Code::Amdgpu, _) => (code, amdgpu::read(bytes, options)?),
        (Code::Ptx, None) => (code, read_ptx(bytes)?),
        (Code::Ptx, Some(ptxas)) => {
            let assembled = wrap::assemble(ptxas, bytes)?;
            (Code::Cubin, cubin::read(&assembled, options, &|| read_ptx(bytes).ok().map(Arc::new))?)
        }
        (Code::Cubin, _) => {
            let beside = || shared_ptx.get(image.ptx_beside.as_ref()?, |text| read_ptx(text).ok());
            (code, cubin::read(bytes, options, &beside)?)
        }
    })
}

/// Adds the rows to the report, in order.
pub(super) fn collect(outcomes: Vec<Outcome>, report: &mut Report) {
    let kernels = outcomes.iter().map(|outcome| match outcome {
        Outcome::Analysed { rows, .. } => rows.kernels.len(),
        _ => 0,
    });
    report.kernels.reserve_exact(kernels.sum());
    for outcome in outcomes {
        match outcome {
            Outcome::Analysed { rows, .. } => {
                report.images += 1;
                report.kernels.extend(rows.kernels);
                report.functions.extend(rows.functions);
            }
            Outcome::Skipped { image, .. } => report.skipped.push(*image),
            Outcome::Waiting(_) => unreachable!("waiting units are analysed first"),
        }
    }
}
