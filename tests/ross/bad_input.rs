//! What ends with status 2.

use crate::{Desk, Ran, zoo};

fn with_main(body: &str) -> Ran {
    let desk = Desk::new();
    let text = format!("#include <ross.h>\nint main(int argc, char **argv) {{\n{body}\n}}\n");
    desk.ross(&desk.write("broken.c", &text), "")
}

#[test]
fn a_compile_error_is_shown_as_the_compiler_gave_it() {
    with_main("return 1 +;").complains("broken.c:3:11: error: expected expression");
}

#[test]
fn what_we_lack_is_named() {
    with_main("tw_timer_init(0, 1); MPI_Alltoall();")
        .complains("unsupported: MPI_Alltoall, tw_timer_init");
    with_main("MPI_Request request; g_tw_pe->pq = 0;")
        .complains("unsupported: MPI_Request, tw_pe.pq");
}

#[test]
fn a_main_that_does_not_reach_tw_run_is_explained() {
    let ran = with_main("puts(\"no input\"); exit(3);").complains("model: no input");
    ran.complains("`main` ended before `tw_run`: a call of exit(3)");
    with_main("tw_init(&argc, &argv); tw_define_lps(2, 8); tw_run();")
        .complains("LP 0 has no type");
}

#[test]
fn an_unknown_option_lists_the_known_ones() {
    let desk = Desk::new();
    desk.ross(&zoo("hold.c"), "-- --lps=3")
        .complains("no option --lps; it has --nlp, --mean, --remote, --synch");
    desk.ross(&zoo("hold.c"), "-- --nlp=many").complains("--nlp needs a whole number");
    desk.ross(&zoo("hold.c"), "-- --synch=2").complains("--synch=2 is not supported");
    desk.ross(&zoo("hold.c"), "--ignore nothing").complains("no field or global of that name");
}

#[test]
fn missing_things_are_named() {
    let desk = Desk::new();
    desk.opfuzz("ross missing.c").complains("missing.c: No such file");
    desk.ross(&zoo("zoo.h"), "").complains("is not a C file");
    desk.ross(&zoo("hold.c"), "--cc no-such-compiler").complains("`no-such-compiler`");
    desk.ross(&desk.write("empty.c", ""), "").complains("none of the files defines `main`");
    desk.write("case.json", "{");
    let ran = desk.ross(&zoo("hold.c"), "--json --replay case.json").complains("case.json");
    assert_eq!(ran.json()["cases"], 0);
}
