//! How the reader treats every linkage, calling convention, attribute, flag and kind of metadata.
//!
//! A keyword's *fate* is one of three: it is *kept*, it is *harmless* to drop, or it is *not understood*. Any
//! keyword that is not listed here is not understood. Such a keyword is never dropped: its instruction becomes
//! [opaque](crate::opaque), or its function or global is left untouched, and either way it is printed back.
//!
//! A keyword is harmless if it only promises or permits something that no pass here would use. Dropping a promise
//! never makes a program's behaviour less defined. At `-O2`, a few harmless keywords become [hints](super::hints).
//!
//! Each keyword is listed with example operands, if it needs any. The tests put it into a module in that form.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use self::Fate::*;
use self::Place::*;

/// Where a keyword appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In front of a function's or a global's type.
    Symbol,
    /// After a global's initializer, or a function's attributes.
    Trailer,
    Convention,
    /// On a parameter, an argument or a result.
    Value,
    /// On a function or a call.
    Function,
    /// After an opcode.
    Flag,
    /// Metadata on an instruction, a function or a global.
    Attachment,
    /// Metadata of the whole module.
    Named,
    /// An entry of `!llvm.module.flags`.
    ModuleFlag,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Kept,
    /// The keyword is kept, but the back end cannot generate code for it.
    NoAssembly(&'static str),
    Harmless,
    NotUnderstood,
}

const FOREIGN: Fate = NoAssembly("foreign calling conventions");

#[rustfmt::skip]
pub const TABLE: &[(Place, Fate, &[&str])] = &[
    (Symbol, Kept, &[
        "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr",
        "common", "appending", "extern_weak", "hidden", "protected", "dllimport", "dllexport",
        "thread_local", "unnamed_addr", "externally_initialized",
    ]),
    (Symbol, NoAssembly("address spaces"), &["addrspace(1)"]),
    // `dso_local` is kept only in the rare module in which its absence is significant.
    (Symbol, Harmless, &["external", "default", "dso_local", "dso_preemptable", "local_unnamed_addr"]),

    (Trailer, Kept, &[
        "section \"s\"", "partition \"p\"", "comdat", "align 8", "personality ptr null",
        "code_model \"small\"", "no_sanitize_address", "no_sanitize_hwaddress",
        "sanitize_address_dyninit", "sanitize_memtag",
    ]),
    (Trailer, NotUnderstood, &["gc \"g\"", "prefix i8 0", "prologue i8 0"]),

    (Convention, Harmless, &["ccc"]),
    // On x86-64 these pass values as C does.
    (Convention, Kept, &["fastcc", "x86_64_sysvcc"]),
    (Convention, FOREIGN, &[
        "cc 64", "coldcc", "tailcc", "ghccc", "anyregcc", "preserve_mostcc", "preserve_allcc",
        "preserve_nonecc", "cxx_fast_tlscc", "swiftcc", "swifttailcc", "cfguard_checkcc", "graalcc",
        "hhvmcc", "hhvm_ccc", "intel_ocl_bicc", "win64cc", "x86_stdcallcc", "x86_fastcallcc",
        "x86_thiscallcc", "x86_vectorcallcc", "x86_regcallcc", "x86_intrcc", "arm_apcscc", "arm_aapcscc",
        "arm_aapcs_vfpcc", "aarch64_vector_pcs", "aarch64_sve_vector_pcs",
        "aarch64_sme_preservemost_from_x0", "aarch64_sme_preservemost_from_x1",
        "aarch64_sme_preservemost_from_x2", "msp430_intrcc", "avr_intrcc", "avr_signalcc", "m68k_rtdcc",
        "riscv_vector_cc", "riscv_vls_cc(128)", "cheriot_compartmentcallcc", "cheriot_compartmentcalleecc",
        "cheriot_librarycallcc", "ptx_kernel", "ptx_device", "spir_kernel", "spir_func", "amdgpu_vs",
        "amdgpu_ls", "amdgpu_hs", "amdgpu_es", "amdgpu_gs", "amdgpu_ps", "amdgpu_cs", "amdgpu_cs_chain",
        "amdgpu_cs_chain_preserve", "amdgpu_kernel", "amdgpu_gfx", "amdgpu_gfx_whole_wave",
    ]),

    (Value, Kept, &[
        "signext", "zeroext", "noext", "byval(i32)", "sret(i32)", "align 8", "noalias", "captures(none)",
        "nocapture", "noundef", "nonnull", "dereferenceable(4)", "range(i32 0, 9)", "readonly", "returned",
        "dead_on_return", "alignstack(8)",
    ]),
    (Value, FOREIGN, &["inreg", "nest", "swiftself", "swiftasync", "byref(i32)"]),
    (Value, NotUnderstood, &["inalloca(i32)", "preallocated(i32)", "swifterror"]),
    // LLVM restores `immarg` by itself, and `elementtype` appears only in calls that are opaque.
    (Value, Harmless, &[
        "allocalign", "allocptr", "dereferenceable_or_null(4)", "dead_on_unwind", "elementtype(i32)",
        "immarg", "initializes((0, 4))", "nofpclass(nan)", "nofree", "readnone", "writable", "writeonly",
    ]),

    // `nounwind` and `willreturn` are kept where they allow an unused call to be removed.
    (Function, Kept, &[
        "alwaysinline", "cold", "hot", "inlinehint", "minsize", "optsize", "nobuiltin", "noduplicate",
        "noinline", "noreturn", "returns_twice", "memory(none)", "readnone", "readonly", "nounwind",
        "willreturn", "null_pointer_is_valid",
    ]),
    // These say how code is to be generated or instrumented. A function is inlined only into a caller that has all
    // of the callee's attributes from this group.
    (Function, Kept, &[
        "convergent", "strictfp", "noimplicitfloat", "noredzone", "nomerge", "nocf_check", "jumptable",
        "safestack", "shadowcallstack", "sspreq", "speculative_load_hardening", "fn_ret_thunk_extern",
        "hybrid_patchable", "optforfuzzing", "optdebug", "noprofile", "skipprofile", "nosanitize_bounds",
        "nosanitize_coverage", "disable_sanitizer_instrumentation", "sanitize_address",
        "sanitize_alloc_token", "sanitize_hwaddress", "sanitize_memory", "sanitize_memtag",
        "sanitize_numerical_stability", "sanitize_realtime", "sanitize_realtime_blocking",
        "sanitize_thread", "sanitize_type", "vscale_range(1,16)",
        "\"target-cpu\"=\"znver4\"", "\"target-features\"=\"+avx\"", "\"no-builtins\"", "\"no-builtin-sqrt\"",
        "\"no-jump-tables\"=\"true\"", "\"denormal-fp-math\"=\"preserve-sign\"",
        "\"denormal-fp-math-f32\"=\"preserve-sign\"", "\"use-soft-float\"=\"true\"", "\"thunk\"",
        "\"patchable-function\"=\"prologue-short-redirect\"", "\"sign-return-address\"=\"all\"",
        "\"sign-return-address-key\"=\"a_key\"", "\"branch-target-enforcement\"", "\"guarded-control-stack\"",
        "\"wasm-import-module\"=\"m\"", "\"wasm-import-name\"=\"n\"", "\"wasm-export-name\"=\"n\"",
        "\"instrument-function-entry\"=\"f\"", "\"instrument-function-exit\"=\"f\"",
        "\"instrument-function-entry-inlined\"=\"f\"", "\"sample-profile-suffix-elision-policy\"=\"selected\"",
        "\"dontcall-error\"=\"no\"", "\"dontcall-warn\"=\"no\"", "\"uniform-work-group-size\"=\"true\"",
        "\"disable-tail-calls\"=\"true\"",
    ]),
    (Function, NoAssembly("functions that set up their own stack"), &["alignstack(16)", "\"stackrealign\""]),
    (Function, FOREIGN, &["\"no_caller_saved_registers\"", "\"no_callee_saved_registers\""]),
    (Function, NotUnderstood, &["naked", "presplitcoroutine", "coro_elide_safe", "coro_only_destroy_when_complete"]),
    // clang -O0 writes `optnone` to switch LLVM's passes off, which is not what someone stepping through them wants.
    // Stack protectors and probes only affect a program that is already wrong. Without `nounwind`, a function gets
    // its unwind table anyway.
    (Function, Harmless, &[
        "optnone", "ssp", "sspstrong", "uwtable", "builtin", "mustprogress", "nocallback", "nofree",
        "norecurse", "nosync", "nonlazybind", "nocreateundeforpoison", "nodivergencesource", "speculatable",
        "writeonly", "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly",
        "allockind(\"alloc\")", "allocsize(0)", "\"alloc-family\"=\"malloc\"", "\"alloc-variant-zeroed\"=\"f\"",
        "\"tune-cpu\"=\"generic\"", "\"frame-pointer\"=\"all\"", "\"min-legal-vector-width\"=\"0\"",
        "\"prefer-vector-width\"=\"256\"", "\"stack-protector-buffer-size\"=\"8\"",
        "\"probe-stack\"=\"inline-asm\"", "\"stack-probe-size\"=\"4096\"", "\"warn-stack-size\"=\"9\"",
        "\"no-trapping-math\"=\"true\"", "\"no-infs-fp-math\"=\"true\"", "\"no-nans-fp-math\"=\"true\"",
        "\"no-signed-zeros-fp-math\"=\"true\"", "\"unsafe-fp-math\"=\"true\"", "\"approx-func-fp-math\"=\"true\"",
        "\"less-precise-fpmad\"=\"true\"", "\"correctly-rounded-divide-sqrt-fp-math\"=\"false\"",
        "\"no-frame-pointer-elim\"=\"true\"",
        "\"no-frame-pointer-elim-non-leaf\"", "\"no-inline-line-tables\"", "\"profile-sample-accurate\"",
        "\"use-sample-profile\"", "\"vector-function-abi-variant\"=\"v\"", "\"modular-format\"=\"f\"",
        "\"zero-call-used-regs\"=\"skip\"", "\"darwin-stkchk-strong-link\"",
    ]),

    (Flag, Kept, &["nuw", "nsw", "exact", "disjoint", "nneg", "inbounds", "nusw", "musttail", "notail"]),
    (Flag, Harmless, &[
        "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "samesign", "tail",
    ]),

    (Attachment, Kept, &[
        "!range", "!nonnull", "!type", "!vcall_visibility", "!kcfi_type", "!func_sanitize", "!associated",
        "!exclude", "!implicit.ref", "!pcsections",
    ]),
    (Attachment, NotUnderstood, &["!absolute_symbol", "!llvm.preserve.access.index", "!coro.outside.frame"]),
    (Attachment, Harmless, &[
        "!dbg", "!DIAssignID", "!srcloc", "!heapallocsite", "!annotation", "!tbaa", "!tbaa.struct",
        "!alias.scope", "!noalias", "!noalias.addrspace", "!captures", "!nofree", "!invariant.load",
        "!invariant.group", "!dereferenceable", "!dereferenceable_or_null", "!align", "!noundef", "!fpmath",
        "!nontemporal", "!mmra", "!llvm.loop", "!llvm.access.group", "!llvm.mem.parallel_loop_access",
        "!prof", "!irr_loop", "!unpredictable", "!make.implicit", "!section_prefix", "!memprof", "!callsite",
        "!callees", "!callee_type", "!callback", "!alloc_token", "!nosanitize", "!PGOFuncName",
    ]),

    (Named, Kept, &["!llvm.module.flags", "!llvm.linker.options", "!llvm.dependent-libraries"]),
    (Named, Harmless, &["!llvm.dbg.cu", "!llvm.ident", "!llvm.commandline", "!llvm.errno.tbaa"]),

    (ModuleFlag, Harmless, &[
        "\"wchar_size\"", "\"PIC Level\"", "\"PIE Level\"", "\"uwtable\"", "\"frame-pointer\"", "\"Dwarf Version\"",
        "\"Debug Info Version\"", "\"CodeView\"", "\"debug-info-assignment-tracking\"", "\"RtLibUseGOT\"",
        "\"direct-access-external-data\"", "\"SDK Version\"", "\"EnableSplitLTOUnit\"", "\"ThinLTO\"",
        "\"UnifiedLTO\"", "\"ProfileSummary\"", "\"CG Profile\"", "\"MaxTLSAlign\"",
    ]),
    (ModuleFlag, Kept, &[
        "\"SemanticInterposition\"", "\"Code Model\"", "\"target-abi\"", "\"riscv-isa\"", "\"SmallDataLimit\"",
        "\"min_enum_size\"", "\"NumRegisterParameters\"", "\"cf-protection-branch\"", "\"cf-protection-return\"",
        "\"branch-target-enforcement\"", "\"sign-return-address\"", "\"sign-return-address-all\"",
        "\"sign-return-address-with-bkey\"", "\"guarded-control-stack\"", "\"Virtual Function Elim\"",
        "\"CFI Canonical Jump Tables\"", "\"StrictVTablePointers\"", "\"StrictVTablePointersRequirement\"",
        "\"EnableValueProfiling\"", "\"nosanitize_address\"", "\"nosanitize_memory\"", "\"nosanitize_thread\"",
        "\"openmp\"", "\"amdhsa_code_object_version\"",
    ]),
];

/// Attribute values that add no information: the features that every x86-64 has, and "false".
pub const BASELINE: [&str; 4] = [
    "\"x86-64\"",
    "\"+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87\"",
    "\"+cx8,+fxsr,+mmx,+sse,+sse2,+x87\"",
    "\"false\"",
];

static FATES: LazyLock<FxHashMap<(Place, &str), Fate>> = LazyLock::new(|| {
    let mut fates = FxHashMap::default();
    for &(place, fate, examples) in TABLE {
        fates.extend(examples.iter().map(|example| ((place, keyword_of(example)), fate)));
    }
    fates
});

/// `None` if the keyword is not listed for that place.
pub fn fate(place: Place, keyword: &str) -> Option<Fate> {
    // There is a `"no-builtin-..."` attribute for each function of the C library, and one entry covers them all.
    let keyword =
        if keyword.starts_with("\"no-builtin-") { "\"no-builtin-sqrt\"" } else { keyword };
    FATES.get(&(place, keyword)).copied()
}

pub fn keyword_of(example: &str) -> &str {
    let ends: &[char] = if example.starts_with('"') { &['='] } else { &[' ', '('] };
    example.split(ends).next().unwrap_or(example)
}
