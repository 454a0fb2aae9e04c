//! Unpacking bzip2, stripping MediaWiki's markup, cutting records, and sorting events.

use alphaembed::Job;
use alphaembed::corpus::compression::Compression;
use alphaembed::corpus::events::sort_events;
use alphaembed::corpus::json_lines;
use alphaembed::corpus::table::{Table, Wanted};
use alphaembed::corpus::wikitext::Markup;
use criterion::{Criterion, Throughput};
use std::collections::HashMap;
use std::io::{self, Cursor, Read};

const PARAGRAPH: &str = "The '''river''' rises in the [[Alps|mountains]] and flows north through several old \
    [[town]]s.<ref name=a>{{cite book |title=Rivers |year=1990}}</ref> It is {{convert|90|km}} long, and \
    freezes in most winters.\n[[File:River.jpg|thumb|The [[source]] in spring]]\n== History ==\n";
const EVENTS: usize = 2_000_000;
const GROUPS: u32 = 20_000;

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("corpora");
    let (markup, page) = (Markup::new([], HashMap::new()), PARAGRAPH.repeat(200));
    group.throughput(Throughput::Bytes(page.len() as u64));
    group.bench_function("strip", |bencher| bencher.iter(|| markup.strip(&page, &mut Vec::new())));

    let mut random = fastrand::Rng::with_seed(0);
    let log: String =
        (0..100_000).map(|row| format!("{row},\"film {}\",4.5\n", random.u32(..GROUPS))).collect();
    let header = ["user", "item", "stars"].map(String::from).to_vec();
    let table = Table { separator: b',', header, wanted: Wanted::Names(vec![0, 1]) };
    group.throughput(Throughput::Bytes(log.len() as u64));
    group.bench_function("csv", |bencher| bencher.iter(|| table.cut(&log, true)));

    let mut packed = Vec::new();
    bzip2::read::BzEncoder::new(log.as_bytes(), bzip2::Compression::fast()).read_to_end(&mut packed).unwrap();
    group.bench_function("bzip2", |bencher| {
        bencher.iter(|| {
            let decoder =
                Compression::Bzip2.decoder(Cursor::new(packed.clone()), rayon::current_num_threads());
            io::copy(&mut decoder.unwrap(), &mut io::sink()).unwrap()
        });
    });

    let records = format!("{{\"id\": 1, \"text\": {PARAGRAPH:?}}}\n").repeat(5000);
    group.throughput(Throughput::Bytes(records.len() as u64));
    group.bench_function("json", |bencher| bencher.iter(|| json_lines::texts(&records, "text").unwrap()));

    let (users, times): (Vec<_>, Vec<_>) =
        (0..EVENTS).map(|_| (random.u32(..GROUPS), random.i64(..))).unzip();
    let (job, mut sorted) = (Job::default(), vec![[0; 2]; EVENTS]);
    group.throughput(Throughput::Elements(EVENTS as u64));
    group.bench_function("sort_events", |bencher| {
        bencher.iter(|| sort_events((&users, GROUPS as usize), &times, &users, &mut sorted, &job).unwrap());
    });
    group.finish();
}
