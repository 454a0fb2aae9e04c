//! A log of events → each group's events, in order of time.

use rayon::prelude::*;

use crate::{Error, Job, Result};

const CHECKED_EVERY: usize = 1 << 20;

/// An event's time, and its item.
pub type Event = [i64; 2];

/// Sorts the events into `sorted`, by group and then time, and gives the offset of each group and of the end.
///
/// Groups are numbered below `group_count`. Events of equal time stay in order.
pub fn sort_events(
    (groups, group_count): (&[u32], usize),
    times: &[i64],
    items: &[u32],
    mut sorted: &mut [Event],
    job: &Job,
) -> Result<Vec<i64>> {
    let invalid = || Error::Invalid("each event needs a time, an item, a place and a group in range".into());
    if [times.len(), items.len(), sorted.len()] != [groups.len(); 3] || group_count > groups.len() {
        return Err(invalid());
    }
    let mut offsets = vec![0; group_count + 1];
    for part in groups.chunks(CHECKED_EVERY) {
        job.check()?;
        for &group in part {
            *offsets[1..].get_mut(group as usize).ok_or_else(invalid)? += 1;
        }
    }
    for group in 0..group_count {
        offsets[group + 1] += offsets[group];
    }

    // Each thread reads every event's group, and moves those of its own range of groups.
    let (share, mut ranges, mut first) = (groups.len().div_ceil(rayon::current_num_threads()), Vec::new(), 0);
    while first < group_count {
        let stop = offsets.partition_point(|&at| at < offsets[first] + share).min(group_count);
        ranges
            .push((first..stop, sorted.split_off_mut(..offsets[stop] - offsets[first]).ok_or_else(invalid)?));
        first = stop;
    }
    ranges.into_par_iter().try_for_each(|(range, own)| {
        let mut places: Vec<_> = offsets[range.clone()].iter().map(|at| at - offsets[range.start]).collect();
        for (at, &group) in groups.iter().enumerate() {
            if at % CHECKED_EVERY == 0 {
                job.check()?;
            }
            if let Some(place) = places.get_mut((group as usize).wrapping_sub(range.start)) {
                own[*place] = [times[at], items[at].into()];
                *place += 1;
            }
        }
        let mut start = 0;
        places.into_iter().try_for_each(|end| {
            own[std::mem::replace(&mut start, end)..end].par_sort_by_key(|&[time, _]| time);
            job.check()
        })
    })?;
    Ok(offsets.into_iter().map(|at| at as i64).collect())
}
