//! From the clock of one time zone to that of another.

use firesteel_encoders::DataType::{self, String};
use firesteel_encoders::Result;

use super::named_zone;
use crate::rows::Memo;
use crate::temporal::{Zone, in_range};
use crate::{Bound, Call, Function};

pub(super) fn define() -> Vec<Function> {
    vec![
        Function::scalar("from_utc_timestamp(timestamp, zone)", |call| {
            shift(call, |zone, instant| instant.checked_add(zone.offset(instant)))
        })
        .summary("The timestamp moved forward by the offset of `zone`.")
        .example("from_utc_timestamp('2031-05-17 10:00', 'Asia/Tokyo')", "2031-05-17 19:00:00"),
        Function::scalar("to_utc_timestamp(timestamp, zone)", |call| shift(call, Zone::instant))
            .summary("The timestamp moved back by the offset of `zone`.")
            .example("to_utc_timestamp('2031-05-17 19:00', '+09:00')", "2031-05-17 10:00:00"),
        Function::scalar("convert_timezone([from, ]to, timestamp)", convert_timezone)
            .summary(
                "What clocks in the zone `to` show when those in `from`, or else the session's, \
                 show `timestamp`.",
            )
            .example("convert_timezone('UTC', 'CET', '2031-05-17 10:00')", "2031-05-17 12:00:00"),
    ]
}

fn shift(call: &Call<'_>, shift: fn(&mut Zone, i64) -> Option<i64>) -> Result<Bound> {
    call.takes([DataType::TIMESTAMP, String]).returns(DataType::TIMESTAMP, move |rows| {
        let mut zones = Memo::new(named_zone);
        rows.map(|(micros, zone): (i64, &str)| in_range(shift(zones.get(zone)?, micros)))
    })
}

fn convert_timezone(call: &Call<'_>) -> Result<Bound> {
    call.expect_count(2..=3)?;
    let session = call.settings.time_zone.clone();
    let parameters = &[String, String, DataType::TIMESTAMP_NTZ][3 - call.arguments.len()..];
    call.takes(parameters).returns(DataType::TIMESTAMP_NTZ, move |rows| {
        let (mut sources, mut targets) = (Memo::new(named_zone), Memo::new(named_zone));
        let mut convert =
            |from: &mut Zone, to, local| Ok(targets.get(to)?.local(in_range(from.instant(local))?));
        if rows.columns.len() == 3 {
            return rows.map(|(from, to, local)| convert(sources.get(from)?, to, local));
        }
        let mut session = Zone::new(&session);
        rows.map(|(to, local)| convert(&mut session, to, local))
    })
}
