//! Finds a function's candidates: which parameters matter, and which constants its calls pass.

use rustc_hash::FxHashMap;

use super::{Candidate, Specializer};
use crate::analysis::{Cell, cost};
use crate::events::specialize::{
    CallRefusal, CandidateId, Event, FunctionRefusal, ParameterRefusal, Row, Signature, Test,
};
use crate::ir::ids::Id;
use crate::ir::{Address, Constant, Func, FunctionFlag, Inst, Param, Symbol, Type, Value};

impl Specializer<'_> {
    /// Those that pass the cost model's tests, in the order in which they were found.
    pub(super) fn candidates(&mut self, func: Func) -> Vec<Candidate> {
        self.find_candidates(func).unwrap_or_else(|reason| {
            self.log.note(|| Event::PassedOver { func, reason });
            Vec::new()
        })
    }

    fn find_candidates(&mut self, func: Func) -> Result<Vec<Candidate>, FunctionRefusal> {
        self.check_function(func)?;
        let options = &self.settings.specialization;
        let first_look = !self.sizes.contains_key(&func);
        if !self.is_large_enough(func) {
            return Ok(Vec::new());
        }
        if first_look {
            self.promote_stack_values(func);
        } else if !options.for_literal_constant && !self.calls_itself(func) {
            return Err(FunctionRefusal::SeenBefore);
        }
        let mut params = self.module.params(func).to_vec();
        params.retain(|&param| {
            let checked = self.check_parameter(func, param);
            checked
                .inspect_err(|&reason| self.log.note(|| Event::ParameterIgnored { param, reason }))
                .is_ok()
        });
        let calls: Vec<Inst> = self.module.calls_of(func).collect();
        match (params.as_slice(), calls.as_slice()) {
            ([], _) => Err(FunctionRefusal::NoUsefulParameter),
            (_, []) => Err(FunctionRefusal::NoDirectCall),
            _ => Ok(self.weigh_calls(func, &params, &calls)),
        }
    }

    fn check_function(&self, func: Func) -> Result<(), FunctionRefusal> {
        let (module, flags) = (&*self.module, self.module[func].flags);
        let must_stay_single =
            || module.insts_of(func).any(|inst| module.call_has(inst, FunctionFlag::NoDuplicate));
        Err(if module.params(func).is_empty() {
            FunctionRefusal::NoParameters
        } else if self.clones.contains(&func) {
            FunctionRefusal::IsClone
        } else if !flags.is_disjoint(FunctionFlag::OptSize | FunctionFlag::MinSize) {
            FunctionRefusal::OptimizedForSize
        } else if !self.solution.is_executable(module.entry(func)) {
            FunctionRefusal::NeverCalled
        } else if flags.contains(FunctionFlag::AlwaysInline) {
            FunctionRefusal::AlwaysInlined
        } else if flags.contains(FunctionFlag::NoDuplicate) || must_stay_single() {
            FunctionRefusal::CannotDuplicate
        } else {
            return Ok(());
        })
    }

    /// A small function is left to the inliner.
    fn is_large_enough(&mut self, func: Func) -> bool {
        let options = &self.settings.specialization;
        let size =
            *self.sizes.entry(func).or_insert_with(|| cost::function_size(self.module, func));
        let never_inlined = self.module[func].flags.contains(FunctionFlag::NoInline);
        let waived = options.force || (never_inlined && !options.for_literal_constant);
        let setting = options.min_function_size;
        let threshold = if waived { 0 } else { setting.into() };
        let row = Row {
            test: Test::Size,
            value: size.into(),
            threshold,
            setting,
            passed: u64::from(size) >= threshold,
        };
        self.log.note(|| Event::Measured { func, row });
        row.passed
    }

    fn check_parameter(&self, func: Func, param: Param) -> Result<(), ParameterRefusal> {
        let (module, ty) = (&*self.module, self.module[param].ty);
        let is_literal = !ty.is_aggregate() || module.types().fields(ty).is_some();
        let varies = Cell::fields(module, ty)
            .any(|field| self.solution.cells.get(Cell::of(param).at(field)).varies());
        Err(if !module.is_used(param) {
            ParameterRefusal::Unused
        } else if ty != Type::Ptr
            && !(is_literal && self.settings.specialization.for_literal_constant)
        {
            ParameterRefusal::WrongType
        } else if module[param].attributes.by_value.is_some() {
            ParameterRefusal::CopiedOnStack
        } else if self.solution.tracking(func).arguments && !varies {
            ParameterRefusal::AlreadyKnown
        } else {
            return Ok(());
        })
    }

    /// Calls with equal signatures share a candidate. How many there are plays no part.
    fn weigh_calls(&mut self, func: Func, params: &[Param], calls: &[Inst]) -> Vec<Candidate> {
        let mut accepted: Vec<Candidate> = Vec::new();
        let mut seen: FxHashMap<Signature, (CandidateId, Option<usize>)> = FxHashMap::default();
        for &call in calls {
            let signature = match self.signature(call, params) {
                Ok(signature) => signature,
                Err(reason) => {
                    self.log.note(|| Event::CallIgnored { call, reason });
                    continue;
                }
            };
            if let Some(&(id, _)) = seen.get(&signature) {
                self.log.note(|| Event::CandidateShared { id, call });
            } else {
                let id = CandidateId::new(self.candidates_seen);
                self.candidates_seen += 1;
                self.log.note(|| Event::Candidate { id, call, func, signature: signature.clone() });
                let candidate = self.judge(id, func, &signature);
                seen.insert(signature.clone(), (id, candidate.is_some().then_some(accepted.len())));
                accepted.extend(candidate);
            }
            // A recursive call is matched later, when all of this round's clones are known.
            if let (_, Some(position)) = seen[&signature]
                && self.module.function_around(call) != func
            {
                accepted[position].calls.push(call);
            }
        }
        accepted
    }

    /// Every constant that a call passes is taken: subsets are never tried.
    fn signature(&self, call: Inst, params: &[Param]) -> Result<Signature, CallRefusal> {
        if self.module.call_has(call, FunctionFlag::MinSize) {
            return Err(CallRefusal::OptimizedForSize);
        }
        if !self.solution.is_executable(self.module.block_of(call)) {
            return Err(CallRefusal::Dead);
        }
        let arguments =
            || params.iter().map(|&param| self.usable_argument(call, param).map(|it| (param, it)));
        let signature: Signature = arguments().flatten().collect();
        if signature.is_empty() {
            let near_miss = arguments()
                .filter_map(Result::err)
                .find(|&reason| reason != CallRefusal::NoConstant);
            return Err(near_miss.unwrap_or(CallRefusal::NoConstant));
        }
        Ok(signature)
    }

    /// The constant that a call passes for a parameter, if a clone may be made for it.
    pub(super) fn usable_argument(
        &self,
        call: Inst,
        param: Param,
    ) -> Result<Constant, CallRefusal> {
        self.usable_constant(self.module[call].operands[self.module.place_of(param).1])
    }

    pub(super) fn usable_constant(&self, value: Value) -> Result<Constant, CallRefusal> {
        let module = &*self.module;
        match module
            .constant_of(value)
            .or_else(|| self.solution.cells.state(module, value).as_constant())
        {
            None | Some(Constant::Poison(_)) => Err(CallRefusal::NoConstant),
            // Knowing where a variable is says nothing of what is in it.
            Some(Constant::Address(Address { symbol: Some(Symbol::Global(global)), .. }))
                if !module[global].constant && !self.settings.specialization.on_address =>
            {
                Err(CallRefusal::MutableAddress(global))
            }
            Some(constant) => Ok(constant),
        }
    }
}
