use culvert_testing::{fuzz, joined, split};

use super::*;
use crate::write::{Declared, Encoder};

/// What is read is written as a source would, under a generated schema and under the given one.
#[test]
fn schemas_and_messages() {
    let legacy =
        "message M { required sint32 a = 1 [default = -1]; optional group G = 2 { repeated bool b = 3; } }";
    let seeds =
        [joined([EVERYTHING], encoded(EVERYTHING, AN_ORDER)), joined([legacy], encoded(legacy, "a: 1"))];
    let (options, mut last) = (options(&[]), None::<(String, Compiled)>);
    fuzz(&seeds, |input| {
        let ([source], bytes) = split(input)?;
        if last.as_ref().is_none_or(|(text, _)| text != source) {
            last = Some((source.to_owned(), Compiled::new(source, []).ok()?));
        }
        let (file, arena) = (&last.as_ref()?.1, Arena::default());
        let message = file.message(&[0])?;
        let datum = Decoder::new(&message, None, options).ok()?.read(bytes, &arena).ok()?;
        let generated = Declared::new(datum.schema?, options).map(|it| it.encoder);
        let fitted = Encoder::fit(datum.schema?, message.full_name(), file, false, options);
        [generated, fitted]
            .iter()
            .flatten()
            .for_each(|encoder| _ = encoder.write(&mut Vec::new(), datum.value));
        Some(())
    });
}
