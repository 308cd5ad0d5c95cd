//! `phistep-bindgen MODULE FOLDER` writes a WebAssembly module, with its JavaScript bindings and their types, to a folder.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let [module, folder] = &arguments[..] else {
        return Err("usage: phistep-bindgen MODULE FOLDER".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name("compiler").web(true)?.typescript(true);
    Ok(bindgen.remove_name_section(true).generate(folder)?)
}
