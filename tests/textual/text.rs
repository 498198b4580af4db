use firesteel::ErrorKind;
use firesteel::io::{Compression, TextOptions};

use super::{Sample, utf16};

fn text(content: impl AsRef<[u8]>) -> Sample {
    Sample::new("in.txt", content)
}

#[test]
fn any_line_break_ends_a_line() {
    text("red\rgreen\r\nblue\n").gives("value string", &["red", "green", "blue"]);
    text("\n\r\n\r\ré✓ last").gives("value string", &["", "", "", "", "é✓ last"]);
    text("").gives("value string", &[]);
}

#[test]
fn a_crlf_may_straddle_two_masks() {
    let long = "x".repeat(63);
    text(format!("{long}\r\n{long}\r")).gives("value string", &[&long, &long]);
}

#[test]
fn a_byte_order_mark_gives_the_encoding() {
    let marked = "\u{feff}grüß\r\n𝄞\n";
    for content in [marked.into(), utf16(marked, u16::to_le_bytes), utf16(marked, u16::to_be_bytes)]
    {
        text(content).option("encoding", "latin1").gives("value string", &["grüß", "𝄞"]);
    }
}

#[test]
fn invalid_bytes_are_an_error_unless_an_option_explains_them() {
    let sample = || text(b"one\r\ntwo\ro\xffk\n");
    sample().fails_with(&["in.txt, line 3:", "`encoding`", "`lossy`"]);
    sample().option("lossy", true).gives("value string", &["one", "two", "o\u{fffd}k"]);
    sample().option("encoding", "windows-1252").gives("value string", &["one", "two", "oÿk"]);
    sample().option("encoding", "klingon").fails_with(&["`encoding`", "klingon"]);
    text(b"\xff\xfea\0\n\0\0\xd8").fails_with(&["line 2:", "UTF-16LE"]);
}

#[test]
fn a_whole_file_can_be_one_row() {
    text("a\r\nb\n").option("wholetext", true).gives("value string", &["a\r\nb\n"]);
}

#[test]
fn lines_that_are_kept_outlive_their_blocks() {
    let lines: Vec<_> = (0..20_000).map(|number| format!("this is line number {number}")).collect();
    let sample = text(lines.join("\n"));
    assert_eq!(sample.session.read().text(&sample.path).cache().unwrap().collect().unwrap(), lines);
}

#[test]
fn a_limit_stops_before_a_later_fault() {
    let sample = text([&b"fine\n".repeat(200_000)[..], b"\xff"].concat());
    assert_eq!(
        sample.session.read().text(&sample.path).limit(2).collect().unwrap(),
        ["fine", "fine"]
    );
}

#[test]
fn an_endless_line_is_refused() {
    let sample = text("first\n");
    std::fs::File::options().write(true).open(&sample.path).unwrap().set_len(300 << 20).unwrap();
    let error = sample.frame(1 << 30).count().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(
        error.message().contains("line 2: the record that starts here passes the limit of 256 MiB")
    );
}

#[test]
fn compressed_files_read_back_and_are_refused_when_cut_short() {
    let sample = text("one\ntwo\n");
    let lines = sample.session.read().text(&sample.path);
    for (name, compression) in
        [("out.txt.gz", Compression::Gzip), ("out.txt.zst", Compression::Zstd)]
    {
        let (file, parts) = (
            sample.folder.path().join(name),
            sample.folder.path().join(format!("{compression:?}")),
        );
        lines.write().options(TextOptions::new().compression(compression)).text(&parts).unwrap();
        assert_eq!(sample.session.read().text(&parts).collect().unwrap(), ["one", "two"]);

        lines.write().text(&file).unwrap();
        let bytes = std::fs::read(file).unwrap();
        Sample::new(name, &bytes).gives("value string", &["one", "two"]);
        Sample::new(name, &bytes[..bytes.len() - 3]).fails_with(&[name, "cut short or corrupt"]);
    }
}
