//! phistep as a WebAssembly module. The page's worker sends it requests, and gets replies, both as JSON.
//!
//! `web/src/protocol.ts` declares the same data for the page. Start reading at `workbench.rs`.

mod catalogue;
mod host;
mod problems;
mod program;
mod run;
mod workbench;

use phistep_app::Action;
use phistep_course::Checked;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::wasm_bindgen;

use self::program::File;
use self::workbench::{Place, Workbench};

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Request {
    Open { place: Box<Place>, file: Option<File> },
    Act { actions: Vec<Action> },
    Edit { text: String },
    Compare { text: String, input: String },
    Samples,
    Lessons,
    Buttons,
    Run { stage: String, input: Option<String> },
    Trace,
    Assembly,
    Progress,
    LoadProgress { text: String },
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Compiler(Workbench);

#[wasm_bindgen]
impl Compiler {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Compiler {
        std::panic::set_hook(Box::new(|panic| host::report_fault(&panic.to_string())));
        Compiler::default()
    }

    pub fn handle(&mut self, request: &str) -> Result<String, String> {
        let workbench = &mut self.0;
        match serde_json::from_str(request).map_err(|error| error.to_string())? {
            Request::Open { place, file } => json(workbench.open(*place, file)?),
            Request::Act { actions } => json(workbench.act(actions)),
            Request::Edit { text } => json(workbench.edit(text)),
            Request::Compare { text, input } => json(workbench.compare(text, input)?),
            Request::Samples => json(catalogue::samples()),
            Request::Lessons => json(workbench.course().list()?),
            Request::Buttons => json(phistep_app::buttons()),
            Request::Run { stage, input } => {
                json(run::run(workbench.recording()?, &stage, input.or(workbench.input()))?)
            }
            Request::Trace => json(run::trace(workbench.recording()?)),
            Request::Assembly => json(run::assembly(workbench.recording()?)?),
            Request::Progress => json(workbench.course().progress().text()),
            Request::LoadProgress { text } => json(workbench.course().progress().merge(&text)?),
        }
    }
}

fn json(reply: impl Serialize) -> Checked<String> {
    serde_json::to_string(&reply).map_err(|error| error.to_string())
}
