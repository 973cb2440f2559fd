package value

import (
	"math"
	"strings"
	"time"
)

// A Date is days since 1970-01-01 under each order of day and month, or NaN where it is no date in that order.
// A time of day alone is a fraction of day 0.
type Date struct{ DayFirst, MonthFirst float64 }

// Valid reports whether the text was a date in either order.
func (d Date) Valid() bool { return !math.IsNaN(d.DayFirst) || !math.IsNaN(d.MonthFirst) }

// layouts lists, by the first character that is not a digit, those of either order, day first and month first.
var layouts = map[byte][3][]string{
	'-': {{"2006-1-2", "2-Jan-2006", "2-Jan-06"}, {"2-1-2006"}, {"1-2-2006"}},
	'/': {{"2006/1/2"}, {"2/1/2006", "2/1/06"}, {"1/2/2006", "1/2/06"}},
	'.': {{"2.1.2006", "2006.1.2"}},
	' ': {{"2 Jan 2006", "2 January 2006"}},
	'a': {{"Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}},
}

var clocks = []string{"15:04:05", "15:04:05Z07:00", "15:04", "15:04Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 MST", "3:04:05 PM", "3:04 PM"}

// ScanDate reads a date, a date and time, or a time of day. A time without an offset counts as UTC.
func ScanDate(text string) Date {
	const longest = len("September 30, 2006 15:04:05.999999999+07:00")
	none := Date{math.NaN(), math.NaN()}
	if len(text) < len("1:00") || len(text) > longest {
		return none
	}
	fraction := 0.0
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		day := strings.TrimRight(text[:colon], "0123456789")
		fraction = days(text[len(day):], clocks) - yearZero
		if text = strings.TrimRight(day, "T, "); text == "" {
			return Date{fraction, fraction}
		}
	}
	rest := strings.TrimLeft(text, "0123456789")
	if rest == "" || text[len(text)-1]-'0' > 9 {
		return none
	}
	kind := rest[0]
	if rest == text && strings.Contains(text, " ") {
		kind = 'a'
	}
	candidates := layouts[kind]
	if d := days(text, candidates[0]); !math.IsNaN(d) {
		return Date{d + fraction, d + fraction}
	}
	return Date{days(text, candidates[1]) + fraction, days(text, candidates[2]) + fraction}
}

// yearZero is the day that time.Parse gives to a time without a date.
const yearZero = -719528

func days(text string, layouts []string) float64 {
	const secondsPerDay = 24 * 60 * 60
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return float64(t.Unix()) / secondsPerDay
		}
	}
	return math.NaN()
}
