//! Draws a screen as a PNG.

use std::collections::HashMap;
use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, point};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::{Color, Context, Result, Screen, Style};

const WIDTH: usize = 10;
const HEIGHT: usize = 20;
const BASELINE: f32 = 15.0;
const SCALE: f32 = 19.0;
const MARGIN: usize = 8;
/// Telegram takes pictures whose sides add up to 10,000.
const MOST_COLUMNS: usize = 400;
const MOST_ROWS: usize = 250;

type Rgb = [u8; 3];
type Coverage = [[u8; WIDTH * 2]; HEIGHT];

const INK: Rgb = [0xd8, 0xd8, 0xd8];
const PAPER: Rgb = [0x14, 0x14, 0x14];
#[rustfmt::skip]
const PALETTE: [u32; 16] = [
    0x000000, 0xe05252, 0x58b858, 0xd8b040, 0x5890f0, 0xc070d0, 0x40b8c0, 0xd0d0d0,
    0x787878, 0xff7070, 0x78e078, 0xffe060, 0x80b0ff, 0xe890f8, 0x60e0e8, 0xffffff,
];

/// The proportional face has many symbols that the monospaced one lacks, Braille among them.
static FONTS: LazyLock<Vec<FontRef>> = LazyLock::new(|| {
    let faces = [
        dejavu::sans_mono::bold(),
        dejavu::sans_mono::regular(),
        dejavu::sans::regular(),
    ];
    faces
        .into_iter()
        .filter_map(|face| FontRef::try_from_slice(face).ok())
        .collect()
});

pub fn png(screen: &Screen) -> Result<Vec<u8>> {
    let rows = &screen.rows[screen.rows.len().saturating_sub(MOST_ROWS)..];
    let columns = rows
        .iter()
        .map(|row| row.text.width())
        .max()
        .unwrap_or(0)
        .clamp(40, MOST_COLUMNS);
    // Telegram also refuses a picture over twenty times as wide as it is high.
    let (width, height) = (
        columns * WIDTH + 2 * MARGIN,
        rows.len().max(columns / 30 + 2) * HEIGHT + 2 * MARGIN,
    );
    let mut pixels = vec![PAPER; width * height];
    let mut shapes: HashMap<(char, bool), Coverage> = HashMap::new();
    for (row, cells) in rows.iter().enumerate() {
        let mut column = 0;
        for (c, style) in cells.cells() {
            let span = if c == '\t' {
                8 - column % 8
            } else {
                c.width().unwrap_or(0)
            };
            if column + span > columns {
                break;
            }
            let (ink, paper) = colors(style);
            let shape = shapes
                .entry((c, style.bold))
                .or_insert_with(|| shape(c, style.bold, span));
            for (y, line) in shape.iter().enumerate() {
                let start = (MARGIN + row * HEIGHT + y) * width + MARGIN + column * WIDTH;
                let underlined = style.underline && y == HEIGHT - 3;
                for (pixel, cover) in pixels[start..start + span * WIDTH].iter_mut().zip(line) {
                    *pixel = blend(paper, ink, if underlined { 255 } else { *cover });
                }
            }
            column += span;
        }
    }

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(pixels.as_flattened()))
        .context("cannot make a picture")?;
    Ok(bytes)
}

fn blend(from: Rgb, to: Rgb, amount: u8) -> Rgb {
    let amount = u16::from(amount);
    std::array::from_fn(|part| {
        ((u16::from(from[part]) * (255 - amount) + u16::from(to[part]) * amount) / 255) as u8
    })
}

fn colors(style: Style) -> (Rgb, Rgb) {
    let rgb = |color: Color, default: Rgb| match color {
        Color::Default => default,
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Indexed(index @ 0..16) => {
            [16, 8, 0].map(|shift| (PALETTE[usize::from(index)] >> shift) as u8)
        }
        Color::Indexed(index @ 232..) => [8 + (index - 232) * 10; 3],
        Color::Indexed(index) => [36, 6, 1]
            .map(|step| (index - 16) / step % 6)
            .map(|level| if level == 0 { 0 } else { 55 + level * 40 }),
    };
    let (ink, paper) = (rgb(style.foreground, INK), rgb(style.background, PAPER));
    let ink = if style.dim {
        blend(paper, ink, 150)
    } else {
        ink
    };
    if style.inverse {
        (paper, ink)
    } else {
        (ink, paper)
    }
}

/// Symbols that agents use and the fonts lack.
fn substitute(c: char) -> char {
    match c {
        '⏺' => '●',
        '⎿' => '└',
        '⏵' => '▸',
        '⏸' => '‖',
        '⬝' => '·',
        '🔐' => '⚷',
        '✅' => '✔',
        '❌' => '✘',
        '⏳' | '⌛' => '⧗',
        '⌕' => '⚲',
        '\t' => ' ',
        other => other,
    }
}

fn shape(c: char, bold: bool, span: usize) -> Coverage {
    let (c, mut coverage) = (substitute(c), [[0; WIDTH * 2]; HEIGHT]);
    let is_graphic = ('\u{2500}'..='\u{259f}').contains(&c);
    let find = |c: char| {
        FONTS
            .iter()
            .skip(usize::from(!bold || is_graphic))
            .find(|font| font.glyph_id(c).0 != 0)
            .map(|font| (font, font.glyph_id(c)))
    };
    // What no font has, such as CJK, shows as a box and not as a gap.
    let Some((font, id)) = find(c).or_else(|| find('▯')) else {
        return coverage;
    };
    let natural = font.h_advance_unscaled(id) * SCALE / font.height_unscaled();
    let room = (span.clamp(1, 2) * WIDTH) as f32;
    // Lines and blocks are stretched a little past their cell, so that they meet their neighbours.
    let (scale, origin) = if is_graphic {
        (
            ab_glyph::PxScale {
                x: SCALE * (room + 1.0) / natural,
                y: HEIGHT as f32 + 1.0,
            },
            point(-0.5, BASELINE + 1.0),
        )
    } else {
        (
            (SCALE * (room / natural).min(1.0)).into(),
            point((room - natural).max(0.0) / 2.0, BASELINE),
        )
    };
    if let Some(outline) = font.outline_glyph(id.with_scale_and_position(scale, origin)) {
        let corner = outline.px_bounds().min;
        outline.draw(|x, y, amount| {
            let (x, y) = (
                x.checked_add_signed(corner.x as i32),
                y.checked_add_signed(corner.y as i32),
            );
            if let Some(cell) = x
                .zip(y)
                .and_then(|(x, y)| coverage.get_mut(y as usize)?.get_mut(x as usize))
            {
                *cell = (amount * 255.0) as u8;
            }
        });
    }
    coverage
}
