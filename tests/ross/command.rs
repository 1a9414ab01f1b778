//! The modes, the options and the report.

use std::fs;

use crate::{Desk, zoo};

#[test]
fn each_mode_counts_the_events_that_ross_does() {
    let desk = Desk::new();
    for (synch, size, events) in
        [(1, "--end=1000", 4016), (4, "--end=1000", 4016), (6, "--nlp=1024 --end=100", 50742)]
    {
        let ran =
            desk.ross(&zoo("hold.c"), &format!("-- --synch={synch} --mean=2 {size}")).exits(0);
        let ran = ran.says(&format!("\t{:50} {events:11}\n", "Net Events Processed"));
        // `main` goes on after `tw_run`.
        assert!(if synch == 1 { &ran.out } else { &ran.err }.contains("held "));
    }
}

#[test]
fn a_search_ends_on_time_however_far_the_end_is() {
    let summary =
        Desk::new().ross(&zoo("hold.c"), "--json --time 0.2 -- --end=1e18").exits(0).json();
    assert!(summary["notes"][0].as_str().unwrap().contains("stopped before the model's end"));
    assert!(summary["cases"].as_u64().unwrap() > 1);
}

#[test]
fn undo_all_undoes_what_it_has_run_when_its_time_is_up() {
    let (desk, endless) = (Desk::new(), "--time 0.05 -- --synch=4 --end=1e18");
    desk.ross(&zoo("faulty/counter.c"), endless).exits(1).says("served: 1, was 0");
    let repaired = desk.ross(&zoo("faulty/counter.c"), &format!("-D REPAIRED {endless}"));
    repaired.exits(0).says("stopped before the model's end");
}

#[test]
fn a_fault_behind_another_is_reported_too_and_each_replays() {
    let desk = Desk::new();
    let ran =
        desk.ross(&zoo("faulty/two-faults.c"), "--time 0.3").exits(1).says("parked: -1, was 0");
    let replays: Vec<_> = ran.replays().collect();
    assert_eq!(replays.len(), 2, "{}", ran.out);
    desk.opfuzz(replays[1]).exits(1).says("waited: ");
    desk.opfuzz(&format!("{} -D REPAIRED", replays[1])).exits(0);
}

#[test]
fn an_ignored_field_is_left_out() {
    let (desk, model) = (Desk::new(), zoo("faulty/two-faults.c"));
    desk.ross(&model, "--ignore parked -- --synch=6").exits(1).says("waited: ");
    desk.ross(&model, "--ignore parked,state.waited --time 0.1").exits(0);
    desk.ross(&zoo("faulty/checkpointer.c"), "--ignore total --time 0.1").exits(0);
}

#[test]
fn all_of_a_checkpointer_is_used() {
    let ran = Desk::new().ross(&zoo("faulty/checkpointer.c"), "-- --synch=6").exits(1);
    let ran = ran.says("a parcel of 0").says("saved: total = 0").says("now: so far = 1");
    assert!(!ran.out.contains("cache"), "{}", ran.out);
}

#[test]
fn printing_is_hidden_and_a_harmless_global_is_a_remark() {
    let ran =
        Desk::new().ross(&zoo("sound/habits.c"), "--time 0.2").exits(0).says("global handled");
    assert!(!ran.out.contains("forward ") && !ran.err.contains("reverse"));
}

#[test]
fn a_crash_is_a_shrunk_find() {
    let summary = Desk::new().ross(&zoo("faulty/segfault.c"), "--json --time 0.1").exits(1).json();
    let [crash] = &summary["violations"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert_eq!(crash["cause"], "segfault.c:10 in forward");
    assert!(crash["steps"].as_array().unwrap().len() <= 1);
}

#[test]
fn only_the_sanitizer_sees_an_overrun() {
    let desk = Desk::new();
    desk.ross(&zoo("overrun.c"), "-- --synch=6 --end=50").exits(0);
    let found = desk.ross(&zoo("overrun.c"), "--sanitize -- --synch=6 --end=50").exits(1);
    found.says("of 4 bytes at offset 16 of 16 bytes allocated at overrun.c:7");
}

#[test]
fn an_old_model_in_several_files_works_from_folders_with_spaces() {
    let desk = Desk::new();
    desk.write("my model/version.h.in", "#define VERSION \"@GIT_SHA@\"\n#cmakedefine EXTRA\n");
    desk.write(
        "my headers/old.h",
        "#include <ross.h>\n#include <version.h>\ntypedef enum { false, true } bool;\n\
         typedef struct { bool is_on; } lamp;\nint switches;\nvoid flip(), flop();\n",
    );
    desk.write(
        "my model/handlers.c",
        "#include \"old.h\"\n\
         void flip(void *state, tw_bf *bf, void *m, tw_lp *lp) { lamp *s = state; s->is_on = true; }\n\
         void flop(void *state, tw_bf *bf, void *m, tw_lp *lp) {}\n",
    );
    desk.write(
        "my model/main.c",
        "#include \"old.h\"\n\
         void init(void *s, tw_lp *lp) { tw_event_send(tw_event_new(GID, 1, lp)); }\n\
         tw_lptype type = {init, flip, flop, NULL, (final_f)init, (map_f)0};\n\
         void map(void) { tw_kp_onpe(0, g_tw_pe[0]); tw_lp_onpe(0, tw_getpe(0), GID); }\n\
         int main(int argc, char **argv) {\n\
           type = (tw_lptype){init, flip, flop, NULL, NULL, sizeof(lamp)};\n\
           tw_init(&argc, &argv); puts(VERSION);\n\
           g_tw_mapping = CUSTOM; g_tw_custom_initial_mapping = map;\n\
           tw_define_lps(g_tw_npe, 0, 0); tw_lp_settype(0, &type); tw_run();\n\
         }\n",
    );
    let line = "ross 'my model/main.c' 'my model/handlers.c' -I 'my headers' -D GID=77 --time 0.1";
    let ran = desk.opfuzz(line).exits(1).says("is_on: true, was false");
    desk.opfuzz(ran.replays().next().unwrap()).exits(1);
}

#[test]
fn cases_write_no_files_and_read_mains_from_the_same_place() {
    let desk = Desk::new();
    desk.write("input", "7 8 9");
    let model = fs::read_to_string(zoo("hold.c")).unwrap();
    let model = model.replace(
        "static void init(void *state, tw_lp *lp) {",
        "static FILE *input;\n\
        static void init(void *state, tw_lp *lp) { int number;\n\
        assert(fscanf(input, \"%d\", &number) == 1 && number == 7 + lp->gid);\n\
        fputs(\"text\", fopen(\"output\", \"w\"));",
    );
    let model = desk.write(
        "files.c",
        &model.replace("tw_run();", "input = fopen(\"input\", \"r\"); tw_run();"),
    );
    desk.ross(&model, "--time 0.2 -- --nlp=3").exits(0);
    assert!(!desk.0.path().join("output").exists());
}

#[test]
fn cases_read_but_do_not_change_a_file_that_is_open_for_update() {
    let desk = Desk::new();
    let input = desk.write("input", "7 8 9");
    let model = fs::read_to_string(zoo("hold.c")).unwrap();
    let model = model.replace(
        "static void init(void *state, tw_lp *lp) {",
        "static FILE *of_main;\n\
        static void init(void *state, tw_lp *lp) { FILE *own = fopen(\"input\", \"r+\");\n\
        assert(getc(own) == '7'); rewind(own); fputs(\"own\", own); fclose(own);\n\
        fputs(\"main's\", of_main); fflush(of_main);",
    );
    let model = model.replace("tw_run();", "of_main = fopen(\"input\", \"r+\"); tw_run();");
    desk.ross(&desk.write("update.c", &model), "--time 0.2 -- --nlp=3").exits(0);
    assert_eq!(fs::read_to_string(input).unwrap(), "7 8 9");
}

#[test]
fn an_undo_that_leaves_thousands_of_slots_changed_is_judged() {
    let desk = Desk::new();
    let model = format!(
        "#include {:?}\n\
         struct state {{ int top, stack[8000]; }};\n\
         struct message {{ int top; }};\n\
         HANDLER(forward) {{\n\
           m->top = s->top;\n\
           while (s->top < 7000) s->stack[s->top++] = 1;\n\
           pass_on(lp);\n\
         }}\n\
         HANDLER(reverse) {{ s->top = m->top; undraw(lp->rng, 2); }}\n\
         MODEL()\n",
        zoo("zoo.h")
    );
    let model = desk.write("stack.c", &model);
    desk.ross(&model, "-- --synch=6 --end=2").exits(0).says("state.stack");
}
