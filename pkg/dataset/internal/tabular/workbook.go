package tabular

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

const (
	maxWorkbookBytes = 4 << 30 // unpacked
	workbookBatch    = 1 << 16 // cells
)

func (f *File) startWorkbook(content io.Reader, o Options) error {
	packed, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	archive, limit, err := openArchive(packed)
	if err != nil {
		return err
	}
	// excelize takes a sheet to end where its XML breaks, so that is checked alongside.
	checked := make(chan error, 1)
	go func() { checked <- checkSheets(archive) }()

	book, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{
		UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit, ShortDatePattern: "yyyy-mm-dd hh:mm:ss",
	})
	if err != nil {
		return fmt.Errorf("the workbook is damaged: %w", err)
	}
	f.closer = book
	showFullValues(book)
	s, err := f.chooseSheet(book, o)
	if err != nil {
		return err
	}
	f.Format = fmt.Sprintf("sheet %q of a workbook", s.name)
	f.next = func(b *Batch) (err error) {
		if b.rows, s.head = s.head, nil; b.rows == nil {
			b.rows, err = s.read(workbookBatch)
		}
		if err != nil || len(b.rows) > 0 {
			return err
		}
		if err := <-checked; err != nil {
			return err
		}
		checked <- nil
		return io.EOF
	}
	if err := f.findTable(padRows(s.head), o, true); err != nil {
		return err
	}
	for j := range f.Columns {
		if !slices.ContainsFunc(f.Sample, func(r Row) bool { return r.Cells[j] != "" }) {
			f.notef("a formula reads as empty if its result was not saved; if column %s has such, open and save the workbook in a spreadsheet program", Quote(f.Columns[j].Name))
			break
		}
	}
	return nil
}

// openArchive checks that a zip file is a workbook of a sane size, and returns the limit on that size.
func openArchive(packed []byte) (*zip.Reader, int64, error) {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, 0, fmt.Errorf("the workbook is damaged or cut short: %w", err)
	}
	if !slices.ContainsFunc(archive.File, isSheet) {
		return nil, 0, errors.New("this zip file is not an xlsx workbook; unpack it, or save it as .xlsx or .csv")
	}
	limit := min(max(freeExpansion, workbookRatio*int64(len(packed))), maxWorkbookBytes)
	left := uint64(limit)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return nil, 0, fmt.Errorf("the workbook expands past the limit of %d MiB; save the sheet as .csv", limit>>20)
		}
		left -= part.UncompressedSize64
	}
	return archive, limit, nil
}

func isSheet(part *zip.File) bool {
	name := strings.ToLower(part.Name)
	return strings.Contains(name, "worksheets") && strings.HasSuffix(name, ".xml")
}

func checkSheets(archive *zip.Reader) error {
	for _, part := range archive.File {
		if !isSheet(part) {
			continue
		}
		content, err := part.Open()
		for decoder := xml.NewDecoder(content); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			return errors.New("the workbook is damaged: " + err.Error())
		}
	}
	return nil
}

// notShown matches what a number format prints as it stands, and its colours and conditions.
var notShown = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

// showFullValues changes the open workbook's number formats, so that a number reads in full however it was
// rounded or dressed for display, and a date reads in ISO form.
func showFullValues(book *excelize.File) {
	styles := book.Styles
	if styles == nil || styles.CellXfs == nil {
		return
	}
	dates := make(map[int]bool)
	for _, id := range []int{14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58} { // the built-in ones
		dates[id] = true
	}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			dates[format.NumFmtID] = strings.ContainsAny(notShown.ReplaceAllString(format.FormatCode, ""), "dyDY")
		}
		styles.NumFmts = nil
	}
	shortDate, none := 14, -1 // the first follows Options.ShortDatePattern
	for i := range styles.CellXfs.Xf {
		if id := &styles.CellXfs.Xf[i].NumFmtID; *id != nil && dates[**id] {
			*id = &shortDate
		} else {
			*id = &none
		}
	}
}

// A sheet is an open worksheet.
type sheet struct {
	name  string
	rows  *excelize.Rows
	line  int // of the last row read
	skip  int
	cells int // read so far, empty ones too
	head  []Row
}

func openSheet(book *excelize.File, name string, skip int) (*sheet, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	s := &sheet{name: name, rows: rows, skip: skip}
	s.head, err = s.read(workbookBatch)
	return s, err
}

// read returns the next rows that are not empty, until they hold so many cells.
func (s *sheet) read(cells int) ([]Row, error) {
	var rows []Row
	for enough := s.cells + cells; s.cells < enough && s.rows.Next(); {
		s.line++
		row, err := s.rows.Columns()
		if err != nil {
			return nil, errorAt(s.line, "the workbook is damaged: %w", err)
		}
		for j := range row {
			row[j] = strings.TrimSpace(row[j])
		}
		if s.line > s.skip && !blank(row) {
			rows, s.cells = append(rows, Row{s.line, row}), s.cells+len(row)
		}
	}
	if s.cells > maxSparseCells {
		return nil, fmt.Errorf("the sheet is past the limit of %d cells", maxSparseCells)
	}
	return rows, s.rows.Error()
}

// chooseSheet opens the sheet that the user names, or else the first visible one that is not dwarfed by another.
func (f *File) chooseSheet(book *excelize.File, o Options) (*sheet, error) {
	names := book.GetSheetList()
	if o.Sheet != "" {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, o.Sheet) })
		if n, ok := value.Whole(o.Sheet); at < 0 && ok && n <= len(names) {
			at = n - 1
		}
		if at < 0 {
			return nil, fmt.Errorf("there is no sheet %q; the sheets are %q", o.Sheet, names)
		}
		return openSheet(book, names[at], o.Skip)
	}
	var best *sheet
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); !visible || best != nil && 2*best.cells >= workbookBatch {
			continue
		}
		s, err := openSheet(book, name, o.Skip)
		if err != nil {
			return nil, err
		}
		if best == nil || s.cells > 2*best.cells {
			best = s
		}
	}
	if best == nil {
		return nil, errors.New("the workbook has no visible sheet")
	}
	if len(names) > 1 {
		f.notef("read sheet %q of %q; the sheet option picks another", best.name, names)
	}
	return best, nil
}

// padRows returns the first rows, all as wide as the widest.
func padRows(rows []Row) []Row {
	rows = slices.Clone(rows[:min(len(rows), sampleRows)])
	width := 0
	for _, row := range rows {
		width = max(width, len(row.Cells))
	}
	for i, row := range rows {
		rows[i].Cells = append(slices.Clone(row.Cells), make([]string, width-len(row.Cells))...)
	}
	return rows
}
