//! yrs 0.18.2, where its interface differs from the current one.

use api::{ArrayPrelim, Doc, MapPrelim, MapRef, TransactionMut, UndoManager, Update, Value as Out};
use opfuzz::crdt::CrdtResult;
use yrs_old as api;

#[path = "adapter.rs"]
mod adapter;
pub use adapter::Yrs;

fn empty_containers() -> (ArrayPrelim<[u32; 0], u32>, MapPrelim<u32>) {
    (ArrayPrelim::default(), MapPrelim::new())
}

fn apply(transaction: &mut TransactionMut, update: Update) -> CrdtResult {
    transaction.apply_update(update);
    Ok(())
}

fn undo_manager(doc: &Doc, map: &MapRef) -> UndoManager {
    let mut manager = UndoManager::new(doc, map);
    manager.expand_scope(&doc.get_or_insert_array("list"));
    manager.expand_scope(&doc.get_or_insert_text("text"));
    manager
}

fn undo(manager: &mut UndoManager) -> CrdtResult<bool> {
    Ok(manager.undo()?)
}

fn redo(manager: &mut UndoManager) -> CrdtResult<bool> {
    Ok(manager.redo()?)
}
