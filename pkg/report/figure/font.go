package figure

import (
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// fontFamily lists fonts with the same widths, so that a browser sets text as it was measured.
const fontFamily = "Arial,'Liberation Sans',Helvetica,sans-serif"

var typeface = sync.OnceValue(func() *sfnt.Font {
	f, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic("figure: the embedded font is damaged: " + err.Error())
	}
	return f
})

// advance returns the width of r in ems, and whether the font has it.
func advance(r rune) (float64, bool) {
	const size = 1024
	var buffer sfnt.Buffer
	glyph, _ := typeface().GlyphIndex(&buffer, r)
	width, err := typeface().GlyphAdvance(&buffer, glyph, fixed.I(size), font.HintingNone)
	if glyph == 0 || err != nil {
		return 1.1, false // as wide as another font's ideograph or emoji
	}
	return float64(width) / (64 * size), true
}

var asciiWidths = sync.OnceValue(func() (widths [unicode.MaxASCII]float64) {
	for r := range widths {
		widths[r], _ = advance(rune(r))
	}
	return widths
})

func textWidth(s string) float64 {
	ems := 0.0
	for _, r := range s {
		if r < unicode.MaxASCII {
			ems += asciiWidths()[r]
		} else {
			width, _ := advance(r)
			ems += width
		}
	}
	return ems * fontSize
}

// known reports whether the font has every character of s.
func known(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		if r < unicode.MaxASCII {
			return false
		}
		_, ok := advance(r)
		return !ok
	})
}

// shorten cuts the middle out of a text that is too wide, since names often differ only at an end.
func shorten(s string, width float64) string {
	runes := []rune(s)
	for keep := min(len(runes), int(width)/2); keep > 1 && textWidth(s) > width; keep-- {
		s = string(runes[:keep/2]) + "…" + string(runes[len(runes)-(keep-1)/2:])
	}
	return s
}

// printable replaces with spaces the characters that XML forbids or that break a line.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, s)
}
