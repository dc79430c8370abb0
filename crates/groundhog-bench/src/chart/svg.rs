//! Bars that grow from 1 on a logarithmic scale, so that half is as far to the left as twice is
//! to the right.

use super::results::{Bar, Group};

/// In pixels, as are the others. It is about the width of a page on GitHub.
const WIDTH: f64 = 900.0;
const MARGIN: f64 = 16.0;
const LINE: f64 = 19.0;
const BAR: f64 = 11.0;
const PLOT_LEFT: f64 = 450.0;
const DOUBLING: f64 = 52.0;
/// Where the ratios end, and where what they are to starts.
const RATIO_RIGHT: f64 = 764.0;
const AGAINST_LEFT: f64 = 772.0;
/// The scale. A bar that would leave it ends in a point.
const TICKS: [f64; 6] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
const TITLE_CHARACTERS: usize = 72;
const AGAINST_CHARACTERS: usize = 20;

/// The picture has its own background, because a page's theme need not be the one that the browser
/// reports. Blue and orange differ for readers who confuse red and green.
const STYLE: &str = "
text { font: 12px -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
.paper { fill: #ffffff } .band { fill: #f3f5f7 } .quiet { fill: #59636e }
.win { fill: #2f81f7 } .loss { fill: #d9620f }
.grid { stroke: #d1d9e0 } .level, .goal, .floor { stroke: #1f2328 }
.goal { stroke-dasharray: 3 3 } .floor { fill: #ffffff; stroke-width: 1.5 } .missed { fill: #1f2328 }
.bold { font-weight: 600 } .end { text-anchor: end } .middle { text-anchor: middle }
@media (prefers-color-scheme: dark) {
  text, .missed.floor { fill: #f0f6fc } .paper, .floor { fill: #0d1117 } .band { fill: #171d25 }
  .quiet { fill: #9198a1 } .loss { fill: #f0883e }
  .grid { stroke: #3d444d } .level, .goal, .floor { stroke: #f0f6fc }
}
";

pub(super) fn draw(groups: &[Group]) -> String {
    let mut body = legend(MARGIN + LINE / 2.0);
    let mut y = MARGIN + 2.25 * LINE;
    for group in groups {
        body += &self::group(group, y);
        y += (group.bars.len() as f64 + 1.75) * LINE;
    }
    let height = y - LINE / 2.0;
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
         viewBox='0 0 {WIDTH} {height}' role='img'>\n\
         <title>How many times better Groundhog is than what each workload is compared with</title>\n\
         <style>{STYLE}</style>\n\
         <rect class='paper' width='{WIDTH}' height='{height}' rx='6'/>\n{body}</svg>\n"
    )
}

/// Here and below, `y` is the middle of a line.
fn legend(y: f64) -> String {
    let swatch = |class, x| rectangle(class, x, x + 18.0, y, BAR);
    [
        text("bold", MARGIN, y, "Groundhog's ratio to what it is measured against, log scale"),
        swatch("win", PLOT_LEFT) + &text("", PLOT_LEFT + 24.0, y, "better"),
        swatch("loss", PLOT_LEFT + 76.0) + &text("", PLOT_LEFT + 100.0, y, "worse"),
        diamond("floor", PLOT_LEFT + 162.0, y) + &text("", PLOT_LEFT + 174.0, y, "target met"),
        diamond("floor missed", PLOT_LEFT + 258.0, y),
        text("", PLOT_LEFT + 270.0, y, "target missed"),
    ]
    .concat()
}

/// The heading and the scale on the line at `y`, and the bars below.
fn group(group: &Group, y: f64) -> String {
    let middle = |index: usize| y + (index + 1) as f64 * LINE;
    let mut svg =
        text("bold", MARGIN, y, &group.heading) + &text("quiet", AGAINST_LEFT, y, "against");
    for index in (0..group.bars.len()).step_by(2) {
        svg += &rectangle("band", MARGIN / 2.0, WIDTH - MARGIN / 2.0, middle(index), LINE);
    }
    let (top, length) = (y + LINE / 2.0, group.bars.len() as f64 * LINE);
    let rule = |class, ratio| format!("<path class='{class}' d='M{} {top}v{length}'/>\n", x(ratio));
    for tick in TICKS {
        svg += &text("quiet middle", x(tick), y, &format!("{tick}×"));
        svg += &rule("grid", tick);
    }
    svg.extend(group.bars.iter().enumerate().map(|(index, each)| bar(each, middle(index))));
    svg += &(rule("level", 1.0) + &rule("goal", 2.0));
    for (index, bar) in group.bars.iter().enumerate() {
        let Some(floor) = bar.floor else { continue };
        let class = if bar.ratio < floor { "floor missed" } else { "floor" };
        svg += &diamond(class, x(floor), middle(index));
    }
    svg
}

fn bar(bar: &Bar, y: f64) -> String {
    let class = if bar.ratio < 1.0 { "loss" } else { "win" };
    let (start, end) = (x(1.0), x(bar.ratio));
    let mut svg = text("", MARGIN, y, &shorten(&bar.title, TITLE_CHARACTERS));
    svg += &rectangle(class, start.min(end), start.max(end), y, BAR);
    if bar.ratio != on_scale(bar.ratio) {
        let (top, half, point) = (y - BAR / 2.0, BAR / 2.0, 8f64.copysign(end - start));
        svg += &format!(
            "<path class='{class}' d='M{end} {top}l{point} {half}L{end} {}z'/>\n",
            top + BAR
        );
    }
    let ratio = format!("{:.*}", if bar.ratio < 10.0 { 2 } else { 1 }, bar.ratio);
    svg +=
        &text(if bar.ratio < 1.0 { "end bold loss" } else { "end bold" }, RATIO_RIGHT, y, &ratio);
    svg + &text("quiet", AGAINST_LEFT, y, &shorten(&bar.against, AGAINST_CHARACTERS))
}

fn on_scale(ratio: f64) -> f64 {
    ratio.clamp(TICKS[0], TICKS[TICKS.len() - 1])
}

fn x(ratio: f64) -> f64 {
    (PLOT_LEFT + (on_scale(ratio) / TICKS[0]).log2() * DOUBLING).round()
}

fn rectangle(class: &str, left: f64, right: f64, y: f64, height: f64) -> String {
    let (top, width) = (y - height / 2.0, right - left);
    format!("<rect class='{class}' x='{left}' y='{top}' width='{width}' height='{height}'/>\n")
}

fn diamond(class: &str, x: f64, y: f64) -> String {
    format!("<path class='{class}' d='M{x} {y}m0-5l5 5-5 5-5-5z'/>\n")
}

fn text(class: &str, x: f64, y: f64, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    // XML has no way to write most control characters.
    let words = words.replace(char::is_control, " ");
    format!("<text class='{class}' x='{x}' y='{}'>{words}</text>\n", y + 4.0)
}

/// Titles are Markdown, whose backticks mean nothing here.
fn shorten(title: &str, characters: usize) -> String {
    let plain = title.replace('`', "");
    if plain.chars().count() <= characters {
        return plain;
    }
    plain.chars().take(characters - 1).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(title: &str, ratio: f64, floor: Option<f64>) -> String {
        let bar = Bar { title: title.into(), ratio, against: "Redis".into(), floor };
        group(&Group { heading: "The log".into(), bars: vec![bar] }, 0.0)
    }

    #[test]
    fn a_loss_grows_to_the_left_and_a_win_to_the_right() {
        let bar = |class, left| rectangle(class, left, left + DOUBLING, LINE, BAR);
        assert!(picture("a", 0.5, None).contains(&bar("loss", x(1.0) - DOUBLING)));
        assert!(picture("a", 2.0, None).contains(&bar("win", x(1.0))));
    }

    #[test]
    fn a_floor_shows_whether_it_was_reached() {
        assert!(picture("a", 1.5, Some(2.0)).contains(&diamond("floor missed", x(2.0), LINE)));
        assert!(picture("a", 0.9, Some(0.8)).contains(&diamond("floor", x(0.8), LINE)));
        assert!(!picture("a", 0.9, None).contains("floor"));
    }

    #[test]
    fn a_title_stays_text() {
        assert!(picture("`a` <b> & c\u{0}", 1.0, None).contains(">a &lt;b&gt; &amp; c </text>"));
    }
}
