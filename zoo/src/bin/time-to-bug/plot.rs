//! Faults found against time.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use crate::methods::Method;
use crate::results::Fault;

const EARLIEST: f64 = 0.001;
/// Told apart by most colour-blind readers too.
const COLOURS: [RGBColor; 4] =
    [RGBColor(0, 114, 178), RGBColor(213, 94, 0), RGBColor(0, 158, 115), RGBColor(204, 121, 167)];

pub fn draw(faults: &[Fault], methods: &[Method], cap: f64, path: &Path) -> Result<()> {
    let area = SVGBackend::new(path, (760, 440)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .margin(20)
        .x_label_area_size(45)
        .y_label_area_size(55)
        .build_cartesian_2d((EARLIEST..cap).log_scale(), 0..faults.len() + 5)?;
    (chart.configure_mesh().light_line_style(TRANSPARENT))
        .label_style(("sans-serif", 16))
        .x_label_formatter(&|seconds| seconds.to_string())
        .x_desc("CPU seconds, the median over the seeds")
        .y_desc(format!("faults found, of {}", faults.len()))
        .draw()?;
    for &method in methods {
        let mut times: Vec<_> = faults.iter().filter_map(|fault| fault.seconds(method)).collect();
        times.sort_by(f64::total_cmp);
        let stairs = times.iter().enumerate().flat_map(|(before, time)| {
            [before, before + 1].map(|found| (time.clamp(EARLIEST, cap), found))
        });
        let style = COLOURS[method as usize].stroke_width(2);
        let goal = if method == Method::Opfuzz { "shrunk" } else { "not shrunk" };
        (chart.draw_series(LineSeries::new(stairs.chain([(cap, times.len())]), style))?)
            .label(format!("{}, {goal}", method.name()))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    (chart.configure_series_labels().position(SeriesLabelPosition::LowerRight))
        .label_font(("sans-serif", 16))
        .background_style(WHITE)
        .draw()?;
    Ok(area.present()?)
}
