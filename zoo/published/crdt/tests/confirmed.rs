//! The faults found in current crates, each shown with that crate alone.
//!
//! Each test asserts the wrong behaviour, so it fails once a newer version is right.

mod yrs_0_28_2 {
    use yrs::updates::decoder::Decode;
    use yrs::{Doc, GetString, ReadTxn, StateVector, Text, Transact, Update};

    fn prepend(doc: &Doc, name: &str, chunk: &str) -> Vec<u8> {
        let text = doc.get_or_insert_text(name);
        let mut txn = doc.transact_mut();
        text.insert(&mut txn, 0, chunk);
        txn.encode_update_v1()
    }

    fn apply(doc: &Doc, update: &[u8]) {
        doc.transact_mut().apply_update(Update::decode_v1(update).unwrap()).unwrap();
    }

    fn read(doc: &Doc, name: &str) -> String {
        doc.get_or_insert_text(name).get_string(&doc.transact())
    }

    #[test]
    fn undoing_the_removal_of_a_list_loses_an_item_that_an_undo_restored() {
        use yrs::{Array, ArrayPrelim, UndoManager, types::ToJson};
        let doc = Doc::with_client_id(1);
        let outer = doc.get_or_insert_array("list");
        let mut manager = UndoManager::new();
        manager.expand_scope(&doc, &outer);
        let inner = outer.insert(&mut doc.transact_mut(), 0, ArrayPrelim::default());
        for item in [1, 2] {
            manager.reset();
            inner.insert(&mut doc.transact_mut(), 0, item);
        }
        manager.reset();
        inner.remove(&mut doc.transact_mut(), 1);
        assert!(manager.undo_blocking());
        assert_eq!(outer.to_json(&doc.transact()).to_string(), "[[2, 1]]");
        manager.reset();
        outer.remove(&mut doc.transact_mut(), 0);
        assert!(manager.undo_blocking());
        assert_eq!(outer.to_json(&doc.transact()).to_string(), "[[2]]");
    }

    #[test]
    fn updates_stay_pending_after_all_have_arrived() {
        let (author, reader) = (Doc::with_client_id(1), Doc::with_client_id(2));
        let edits = [("text", "a"), ("other", "x"), ("text", "b"), ("text", "c")];
        let [a, x, b, c] = edits.map(|(name, chunk)| prepend(&author, name, chunk));
        apply(&reader, &x);
        apply(&reader, &b);
        apply(&reader, &yrs::merge_updates_v1([a, c]).unwrap());
        assert_eq!(read(&author, "text"), "cba");
        assert_eq!(read(&reader, "text"), "a");
    }

    #[test]
    fn a_save_with_a_pending_update_hides_local_edits() {
        let [first, second, reader] = [1, 2, 3].map(Doc::with_client_id);
        apply(&second, &prepend(&first, "other", "x"));
        apply(&reader, &prepend(&second, "other", "y"));
        apply(&reader, &prepend(&second, "text", "a"));
        prepend(&reader, "text", "b");
        let saved = reader.transact().encode_state_as_update_v1(&StateVector::default());
        let loaded = Doc::with_client_id(3);
        apply(&loaded, &saved);
        assert_eq!(read(&reader, "text"), "ba");
        assert_eq!(read(&loaded, "text"), "");
    }
}

mod loro_1_17_1 {
    use loro::{ExportMode, LoroDoc, UndoManager};

    fn peer(id: u64) -> LoroDoc {
        let doc = LoroDoc::new();
        doc.set_peer_id(id).unwrap();
        doc
    }

    fn prepend(doc: &LoroDoc, name: &str, chunk: &str) -> Vec<u8> {
        let version = doc.oplog_vv();
        doc.get_text(name).insert(0, chunk).unwrap();
        doc.commit();
        doc.export(ExportMode::updates(&version)).unwrap()
    }

    #[test]
    fn the_first_edit_after_a_batch_cannot_be_undone() {
        let can_undo_after = |import: fn(&LoroDoc, &[Vec<u8>])| {
            let (author, reader) = (peer(1), peer(2));
            let undo = UndoManager::new(&reader);
            import(&reader, &["a", "b"].map(|chunk| prepend(&author, "text", chunk)));
            prepend(&reader, "text", "c");
            undo.can_undo()
        };
        assert!(can_undo_after(|doc, all| all.iter().for_each(|u| _ = doc.import(u).unwrap())));
        assert!(!can_undo_after(|doc, all| _ = doc.import_batch(all).unwrap()));
    }

    #[test]
    #[should_panic = "counter should be continuous"]
    fn importing_a_snapshot_panics_after_two_reloads() {
        let reload = |doc: &LoroDoc| {
            let loaded =
                LoroDoc::from_snapshot(&doc.export(ExportMode::Snapshot).unwrap()).unwrap();
            loaded.set_peer_id(doc.peer_id()).unwrap();
            loaded.get_deep_value();
            loaded
        };
        let push = |doc: &LoroDoc, item: i64| {
            let version = doc.oplog_vv();
            doc.get_list("list").insert(0, item).unwrap();
            doc.export(ExportMode::updates(&version)).unwrap()
        };
        let (mut one, other) = (peer(0), peer(1));
        one.import(&push(&other, 1)).unwrap();
        other.import(&push(&one, 2)).unwrap();
        one = reload(&one);
        one.import(&prepend(&other, "other", "c")).unwrap();
        other.import(&push(&one, 3)).unwrap();
        other.get_text("other").delete(0, 1).unwrap();
        other.commit();
        // Dropping it after the panic would panic again, and abort.
        let one = std::mem::ManuallyDrop::new(reload(&one));
        one.import(&other.export(ExportMode::Snapshot).unwrap()).unwrap();
    }
}
