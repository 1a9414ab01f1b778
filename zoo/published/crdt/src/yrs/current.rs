//! The current yrs, where its interface differs from that of 0.18.2.

use api::{ArrayPrelim, Doc, MapPrelim, MapRef, Out, TransactionMut, UndoManager, Update};
use opfuzz::crdt::CrdtResult;
use yrs as api;

#[path = "adapter.rs"]
mod adapter;
pub use adapter::Yrs;

fn empty_containers() -> (ArrayPrelim, MapPrelim) {
    Default::default()
}

fn apply(transaction: &mut TransactionMut, update: Update) -> CrdtResult {
    Ok(transaction.apply_update(update)?)
}

fn undo_manager(doc: &Doc, map: &MapRef) -> UndoManager {
    let mut manager = UndoManager::new();
    manager.expand_scope(doc, map);
    manager.expand_scope(doc, &doc.get_or_insert_array("list"));
    manager.expand_scope(doc, &doc.get_or_insert_text("text"));
    manager
}

fn undo(manager: &mut UndoManager) -> CrdtResult<bool> {
    Ok(manager.undo_blocking())
}

fn redo(manager: &mut UndoManager) -> CrdtResult<bool> {
    Ok(manager.redo_blocking())
}
