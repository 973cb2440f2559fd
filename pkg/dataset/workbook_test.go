package dataset

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestWorkbookFormatsChangeNoValue(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Data")
	err = errors.Join(err,
		book.SetCellValue("Sheet1", "A1", "Read me first"),
		book.SetSheetRow("Data", "B2", &[]any{"A title"}),
		book.SetSheetRow("Data", "B4", &[]any{"rounded", "share", "money", "day", "month", "ok", "class", "spare"}),
		book.SetSheetRow("Data", "B5", &[]any{1.2345678, 0.125, -1234.5, time.Date(2024, 2, 1, 12, 0, 0, 0, time.UTC), 45323, true, 1}),
		book.SetSheetRow("Data", "B6", &[]any{2.5, 0.5, "20", time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC), 45324, false, 2}))
	for column, style := range map[string]*excelize.Style{
		"B": {NumFmt: 1}, "C": {NumFmt: 9}, "D": {CustomNumFmt: new(`#,##0 "days";[Red](#,##0)`)},
		"E": {NumFmt: 14}, "F": {CustomNumFmt: new("mmm\\ yy")}, "H": {NumFmt: 2},
	} {
		id, styleErr := book.NewStyle(style)
		err = errors.Join(err, styleErr, book.SetCellStyle("Data", column+"5", column+"6", id))
	}
	packed, saveErr := book.WriteToBuffer()
	if err = errors.Join(err, saveErr); err != nil {
		t.Fatal(err)
	}
	for _, sheet := range []string{"", "data", "2"} {
		const want = "1.2345678 0.125 -1234.5 19754.5 19754 1 > 1; 2.5 0.5 20 19724 19755 0 > 2"
		if got := dump(mustRead(t, Options{Sheet: sheet}, packed.String())); got != want {
			t.Errorf("sheet %q: read as %s", sheet, got)
		}
	}
	_, err = readText(t, Options{Sheet: "3"}, packed.String())
	wantError(t, err, `the sheets are ["Sheet1" "Data"]`)
}

func TestBareWorkbooks(t *testing.T) {
	whole := workbook(t, sheetRows, sheetStyles)
	if got := dump(mustRead(t, Options{}, whole)); got != "19754.5 > TRUE; 19755 > false" {
		t.Errorf("read as %s", got)
	}
	text := func(cells ...string) string {
		return `<row><c t="str"><v>` + strings.Join(cells, `</v></c><c t="str"><v>`) + `</v></c></row>`
	}
	unsaved := func(x, y string) string {
		return `<row><c><v>` + x + `</v></c><c><f>A2*2</f><v/></c><c><v>` + y + `</v></c></row>`
	}
	wantNote(t, mustRead(t, Options{}, workbook(t, text("x", "twice", "y")+unsaved("1", "0")+unsaved("5", "1"), "")).Facts().Notes, `if column "twice" has such`)
	for content, want := range map[string]string{
		whole[:len(whole)/2]: "damaged or cut short",
		workbook(t, sheetRows+text("a & b", "TRUE")+text("1", "TRUE"), sheetStyles):                     "damaged",
		workbook(t, sheetRows+`<row r="7"><c t="e"><v>#DIV/0!</v></c><c><v>1</v></c></row>`, ""):        `data.csv:7: in column "x", "#DIV/0!"`,
		workbook(t, text("p", "q", "y")+text("1.234", "0,5", "a")+text("345", "1,5", "b"), ""):          "may be 1.234 or 1234",
		workbook(t, sheetRows+`<row r="9"><c t="s"><v>99</v></c><c t="s"><v>1</v></c></row>`, "<fonts"): "damaged",
	} {
		_, err := readText(t, Options{}, content)
		wantError(t, err, want)
	}
}
