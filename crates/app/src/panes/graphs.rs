//! The control-flow graph, the dominator tree and the call graph.

use indexmap::IndexSet;
use phistep_analysis::{Cfg, Dominators};
use phistep_ir::printer::{Notes, commas};
use phistep_ir::{Block, Func, Inst, Module, Spot, Value};
use phistep_steps::CodeForm;
use phistep_steps::pane::{Edge, Pane, Role, Row, Scene, Shape, TreeNode, dominator_tree, tree};
use rustc_hash::FxHashMap;

pub fn control_flow(scene: &Scene<'_>, func: Func) -> Pane {
    let nodes = nodes(scene, func);
    let positions: FxHashMap<Block, usize> =
        nodes.iter().map(|(block, _)| *block).zip(0..).collect();
    let (mut rows, mut edges) = (Vec::new(), Vec::new());
    for (from, (block, successors)) in nodes.into_iter().enumerate() {
        let spot = Spot::Block(block);
        if !scene.module.contains_block(block) {
            rows.push(Row::new(scene.words.label(block)).with_role(Role::Aside));
            continue;
        }
        let row = Row::new(scene.words.label(block))
            .with_note(scene.fact(spot))
            .with_role(if scene.is_unreached(spot) { Role::Aside } else { Role::Plain })
            .current(current_block(scene) == Some(block))
            .selected(scene.selection.spot == Some(spot));
        rows.push(row.about(spot));
        for successor in successors {
            let is_reached = scene.is_reached(block, successor);
            edges.extend(positions.get(&successor).map(|&to| Edge { from, to, is_reached }));
        }
    }
    Pane::new(scene.words.name(func), rows).with_shape(Shape::Graph { edges })
}

/// The blocks with their successors: first the unreachable ones, and then the rest in reverse postorder.
fn nodes(scene: &Scene<'_>, func: Func) -> Vec<(Block, IndexSet<Block>)> {
    if let CodeForm::Statements(flow) = scene.state.run.pass.code_form {
        let flow = flow(scene, func);
        let successors =
            |node| flow.graph.successors[node].iter().map(|&it| flow.block(it)).collect();
        let nodes = flow.graph.postorder().into_iter().rev();
        return nodes.map(|node| (flow.block(node), successors(node))).collect();
    }
    let module = scene.state.settled();
    if !module.is_defined(func) {
        return Vec::new();
    }
    if !module.is_finished(func) {
        return nodes_so_far(&module, func);
    }
    let cfg = Cfg::new(&module, func);
    let unreachable = module.blocks(func).filter(|&block| !cfg.is_reachable(block));
    let blocks = unreachable.chain(cfg.reverse_postorder.iter().copied());
    blocks.map(|block| (block, module.successors(block).iter().copied().collect())).collect()
}

/// The blocks of a function that is being lowered, followed by the empty blocks that they lead to.
fn nodes_so_far(module: &Module, func: Func) -> Vec<(Block, IndexSet<Block>)> {
    let (mut nodes, mut empty) = (Vec::new(), IndexSet::new());
    for block in module.blocks(func) {
        let last = module.terminator_if_any(block);
        let successors = IndexSet::from_iter(last.iter().flat_map(|&it| module[it].blocks.clone()));
        empty.extend(successors.iter().filter(|&&it| !module.contains_block(it)));
        nodes.push((block, successors));
    }
    nodes.extend(empty.into_iter().map(|block| (block, IndexSet::new())));
    nodes
}

fn current_block(scene: &Scene<'_>) -> Option<Block> {
    scene.state.focus?.block(scene.module)
}

pub fn dominators(scene: &Scene<'_>, func: Func) -> Pane {
    let (module, mut nodes) = (scene.state.settled(), Vec::new());
    if module.is_defined(func) && module.is_finished(func) {
        nodes = tree(&Dominators::new(&Cfg::new(&module, func))).into_vec();
    }
    if let CodeForm::Statements(flow) = scene.state.run.pass.code_form {
        let flow = flow(scene, func);
        let named = |block| flow.node_of(block).map(|node| flow.block(node));
        nodes.retain(|it| named(it.block) == Some(it.block));
        for node in &mut nodes {
            node.parent = node.parent.and_then(named);
        }
    }
    let title = format!("Dominator tree of {}", scene.words.name(func));
    let note = |node: &TreeNode| scene.fact(Spot::Block(node.block)).text;
    dominator_tree(scene, &title, &nodes, current_block(scene), note)
        .or_else("the function is not complete")
}

/// The call graph: each function, followed by its calls within the program.
pub fn calls(scene: &Scene<'_>) -> Pane {
    let (module, words, mut rows) = (scene.module, &scene.words, Vec::new());
    let row = |text: String, spot| Row::new(text).with_note(scene.fact(spot)).about(spot);
    let stays_in_program = |&call: &Inst| {
        module[call].callee().is_some_and(Value::is_local)
            || module.direct_callee(call).is_some_and(|callee| module.is_defined(callee))
    };
    for func in module.definitions() {
        let calls: Vec<Inst> = module.insts_of(func).filter(stays_in_program).collect();
        let is_at_call = calls.iter().any(|&call| scene.state.focus == Some(Spot::Inst(call)));
        let params = module.params(func).iter().map(|&param| match scene.facts() {
            Some(facts) => facts.about(scene, Spot::Param(param)).text,
            None => words.name(param),
        });
        let heading = row(format!("{}({})", words.name(func), commas(params)), Spot::Func(func));
        rows.push(
            heading.with_role(Role::Heading).current(scene.state.func == Some(func) && !is_at_call),
        );
        for call in calls {
            let spot = Spot::Inst(call);
            let arrow = if scene.is_unreached(spot) { "╰╌▶" } else { "└─▶" };
            let callee = module[call].callee().map_or(String::new(), |callee| words.name(callee));
            let text = format!("  {arrow} {callee}{}", words.on_line(call));
            rows.push(row(text, spot).current(scene.state.focus == Some(spot)));
        }
    }
    Pane::new("Call graph", rows)
}
