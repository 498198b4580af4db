use std::fs;

use super::*;

const NAMES: [&str; 2] = ["data.parquet", "data.arrow"];

fn intact(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    let query =
        "select id, if(id % 3 = 0, null, 'name ' || id % 4) as s, array(id) as a from range(40)";
    session().sql(query).write().save(sandbox.path(name)).unwrap();
    fs::read(sandbox.path(name)).unwrap()
}

#[test]
fn a_file_that_is_cut_short_is_named() {
    let (session, sandbox) = (session(), Sandbox::new());
    for name in NAMES {
        let bytes = intact(&sandbox, name);
        for length in [0, 3, 8, 100, bytes.len() / 2, bytes.len() - 1] {
            sandbox.put(name, &bytes[..length]);
            assert_fails(session.read().load(sandbox.path(name)).run(), &[name]);
        }
    }
}

#[test]
fn a_changed_byte_gives_rows_or_an_error_that_names_the_file() {
    let (session, sandbox) = (session(), Sandbox::new());
    for name in NAMES {
        let bytes = intact(&sandbox, name);
        let mut failures = 0;
        for at in (0..bytes.len()).step_by(3) {
            let mut changed = bytes.clone();
            changed[at] ^= [0xff, 0x40, 0x01][at / 3 % 3];
            sandbox.put(name, changed);
            if let Err(error) = session.read().load(sandbox.path(name)).run() {
                assert!(error.message().contains(name), "byte {at}: {error}");
                failures += 1;
            }
        }
        assert!(failures > 50, "{failures}");
    }
}

#[test]
fn a_footer_longer_than_its_file_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.put("a.parquet", b"PAR1\xff\xff\xff\x7fPAR1");
    sandbox.put("a.arrow", b"ARROW1\0\0\xff\xff\xff\x7fARROW1");
    for name in ["a.parquet", "a.arrow"] {
        assert_fails(session().read().load(sandbox.path(name)).run(), &[name, "corrupt"]);
    }
}
