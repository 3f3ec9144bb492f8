//! Names, members and calls.

use shadekiln_ir::Name;

use super::{Resolver, Surroundings};
use crate::clike::ast::{Expr, ExprKind, Path, Segment, TokenRange, TypeOrValue, Word};
use crate::clike::editor::table::{Declaration, DeclarationId};
use crate::clike::symbol::SymbolKind;
use crate::clike::types::Ty;

/// No expression names a block.
fn is_usable(declaration: &Declaration) -> bool {
    declaration.kind != SymbolKind::Block
}

impl Resolver<'_> {
    pub(super) fn expressions(&mut self, list: &[Expr]) {
        for expression in list {
            self.expression(expression);
        }
    }

    pub(super) fn expression(&mut self, expression: &Expr) {
        match &expression.kind {
            ExprKind::Literal(_) | ExprKind::Text(_) => {}
            ExprKind::Name(_) | ExprKind::Path(_) | ExprKind::Member(..) => {
                let Some((word, found, is_guess)) = self.named(expression) else { return };
                self.note(word, &found, is_guess);
                let at = self.place(word.at.start);
                self.types.extend(self.trace.types(expression.at).map(|ty| (at, ty.clone())));
            }
            ExprKind::Unary(_, operand) | ExprKind::Increment { target: operand, .. } => {
                self.expression(operand)
            }
            ExprKind::Binary(first, rest) => {
                self.expression(first);
                for (_, operand) in rest {
                    self.expression(operand);
                }
            }
            ExprKind::Assign(_, left, right) | ExprKind::Index(left, right) => {
                self.expression(left);
                self.expression(right);
            }
            ExprKind::Conditional(parts) => self.expressions(&parts[..]),
            ExprKind::Sequence(list) | ExprKind::List(list) => self.expressions(list),
            ExprKind::Call(callee, arguments) => {
                self.callee(callee, expression.at);
                self.expressions(arguments);
            }
            ExprKind::Construct(ty, arguments) => {
                self.ty(ty);
                self.expressions(arguments);
            }
            ExprKind::Cast(ty, operand) => {
                self.ty(ty);
                self.expression(operand);
            }
            ExprKind::SizeOf(operand) => self.type_or_value(operand),
        }
    }

    pub(super) fn type_or_value(&mut self, it: &TypeOrValue) {
        match it {
            TypeOrValue::Type(ty) => _ = self.ty(ty),
            TypeOrValue::Value(value) => self.expression(value),
        }
    }

    pub(super) fn template_arguments(&mut self, segment: &Segment) {
        for argument in segment.arguments.iter().flatten() {
            self.type_or_value(argument);
        }
    }

    /// Walks an expression up to its last word. If that is the wanted one, this gives it with what
    /// it may stand for, and says whether that is a guess.
    fn named(&mut self, expression: &Expr) -> Option<(Word, Vec<DeclarationId>, bool)> {
        let (word, found) = match &expression.kind {
            ExprKind::Name(word) if word.token == self.wanted => {
                (*word, self.last_of(&Path::plain(*word), is_usable))
            }
            ExprKind::Name(_) => return None,
            ExprKind::Path(path) => (path.word(), self.last_of(path, is_usable)),
            ExprKind::Member(object, path) => (path.word(), self.member(object, path)),
            _ => {
                self.expression(expression);
                return None;
            }
        };
        if word.token != self.wanted {
            return None;
        }
        Some(match found {
            Some(found) => (word, found, false),
            None => (word, self.members_named(word.token), true),
        })
    }

    fn callee(&mut self, callee: &Expr, call: TokenRange) {
        let Some((word, mut found, is_guess)) = self.named(callee) else { return };
        let declarations = &self.table.declarations;
        let is_function = |id: &DeclarationId| declarations[*id].kind.is_callable();
        let chosen: Vec<&Name> =
            self.trace.calls.iter().filter(|it| it.0 == call).map(|it| &it.1).collect();
        let is_chosen = |id: &DeclarationId| {
            declarations[*id].overload.as_ref().is_some_and(|it| chosen.contains(&it))
        };
        if !chosen.is_empty() && found.iter().all(is_function) {
            // The callee may be one that only its arguments' types lead to.
            let exact: Vec<_> =
                self.table.named(word.token).iter().copied().filter(is_chosen).collect();
            let has_instance = chosen.iter().any(|name| {
                exact.iter().all(|&id| declarations[id].overload.as_ref() != Some(name))
            });
            if found.is_empty() {
                found = self.table.named(word.token).iter().copied().filter(is_function).collect();
            }
            found.retain(|&id| has_instance && declarations[id].overload.is_none());
            found.extend(exact);
        } else if self.trace.types(call).next().is_some() {
            // The call is right and reached none of the author's functions, so it is a built-in.
            found.retain(|id| !is_function(id));
        }
        self.note(word, &found, is_guess);
    }

    /// Gives `None` where the type of the object is not known.
    fn member(&mut self, object: &Expr, path: &Path) -> Option<Vec<DeclarationId>> {
        self.expression(object);
        if !path.qualifiers.is_empty() {
            return self.last_of(path, is_usable);
        }
        self.template_arguments(&path.last);
        let name = path.word();
        if name.token != self.wanted {
            return None;
        }
        let types: Vec<Ty> = self.trace.types(object.at).cloned().collect();
        let receiver = types.first()?.clone();
        let (mut found, mut visible) = (Vec::new(), Vec::new());
        for scope in types.iter().filter_map(|ty| self.table.scope_of(ty)) {
            let scopes = self.table.with_opened(&scope);
            found.extend(self.table.find(&scopes, name.token, |_| true));
            visible = self.members_of(&scopes);
        }
        visible.retain(|&id| !self.table.declarations[id].is_type());
        self.receivers.push((self.place(name.at.start), receiver.clone()));
        self.surroundings = Some(Surroundings { visible, receiver: Some(receiver) });
        found.sort();
        found.dedup();
        Some(found)
    }

    /// Resolves a whole path, and notes its last word too.
    pub(super) fn path(
        &mut self,
        path: &Path,
        fits: fn(&Declaration) -> bool,
    ) -> Vec<DeclarationId> {
        let found = self.last_of(path, fits).unwrap_or_default();
        self.note(path.word(), &found, false);
        found
    }

    /// What the last word of a path stands for. That is not known after a template's parameter.
    fn last_of(
        &mut self,
        path: &Path,
        fits: fn(&Declaration) -> bool,
    ) -> Option<Vec<DeclarationId>> {
        self.template_arguments(&path.last);
        let name = path.word();
        let Some(container) = self.container(path) else {
            if name.token == self.wanted {
                let mut visible: Vec<_> = self.locals.iter().rev().copied().collect();
                visible.extend(self.members_of(&self.table.visible_scopes(&self.scope)));
                let end = self.unit.items[self.item].tokens.end;
                visible.retain(|&id| self.table.declarations[id].at < end);
                self.surroundings = Some(Surroundings { visible, receiver: None });
            }
            return Some(self.find(name.token, fits));
        };
        let container = container?;
        let scopes = self.table.with_opened(&container);
        let found = self.table.find(&scopes, name.token, fits);
        if name.token == self.wanted {
            self.surroundings =
                Some(Surroundings { visible: self.members_of(&scopes), receiver: None });
        }
        Some(found)
    }

    /// The scope that a path's qualifiers name, where it has any. The inner `None` is for one whose
    /// members are not known.
    pub(super) fn container(&mut self, path: &Path) -> Option<Option<Name>> {
        let mut container: Option<Option<Name>> = path.is_global.then(|| Some("".into()));
        for segment in &path.qualifiers {
            self.template_arguments(segment);
            let name = segment.word;
            let found = match &container {
                None => self.find(name.token, Declaration::is_type),
                Some(Some(scope)) => self.table.find(
                    &self.table.with_opened(scope),
                    name.token,
                    Declaration::is_type,
                ),
                Some(None) => Vec::new(),
            };
            self.note(name, &found, false);
            container = Some(self.inner_scope(&found));
        }
        container
    }
}
