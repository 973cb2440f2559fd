package report_test

import (
	"context"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/poda-mlp/poda/pkg/internal/studytest"
	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

// The tests here give the report's files to the programs that people open them with.

func TestAwkwardNames(t *testing.T) {
	dir := write(t, awkwardStudy(t))
	t.Run("file names", func(t *testing.T) {
		if beside, _ := os.ReadDir(filepath.Dir(dir)); len(beside) != 1 {
			t.Errorf("files were written outside the report's folder: %v", beside)
		}
		for _, path := range files(t, dir, "*/*") {
			if !regexp.MustCompile(`^[\pL\d][\pL\d.-]*$`).MatchString(filepath.Base(path)) {
				t.Errorf("unsafe name %q", path)
			}
		}
		files(t, dir, "figures/Avaliação-shifts.pdf")
	})
	t.Run("CSV", func(t *testing.T) {
		records, err := csv.NewReader(strings.NewReader(read(t, dir, "tables", "x-summary.csv"))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for i, name := range awkward {
			if want := strings.Replace(name, "=", "'=", 1); records[2+i][0] != want {
				t.Errorf("%q, want %q", records[2+i][0], want)
			}
		}
	})
	t.Run("SVG", func(t *testing.T) {
		for _, path := range files(t, dir, "figures/*.svg") {
			if texts := svgTexts(t, path); strings.HasSuffix(path, "-shifts.svg") {
				holds(t, path, texts, awkward...)
			}
		}
	})
	t.Run("PDF", func(t *testing.T) {
		holds(t, "the figure", run(t, dir, "pdftotext", "figures/x-shifts.pdf", "-"), awkward...)
	})
	t.Run("LaTeX", func(t *testing.T) {
		source := `\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs,graphicx}\begin{document}` + "\n"
		for _, path := range files(t, dir, "tables/*.tex") {
			source += `\input{tables/` + filepath.Base(path) + `}\clearpage` + "\n"
		}
		source += `\includegraphics[width=\linewidth]{figures/Avaliação-training-curves}\end{document}`
		if err := os.WriteFile(filepath.Join(dir, "all.tex"), []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		run(t, dir, "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex")
		run(t, dir, "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-jobname=plain",
			`\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables/x-summary}\input{tables/x-omnibus}\end{document}`)
		holds(t, "the tables", run(t, dir, "pdftotext", "all.pdf", "-"), awkward[:5]...)
	})
	t.Run("Chromium", func(t *testing.T) {
		browser := newBrowser(t)
		for i, dir := range []string{dir, write(t, invented(t, 1, 2, 20)), write(t, invented(t, 1, 25, 20)), write(t, studytest.Run(t, xor))} {
			text, faults := browser.open(t, dir)
			if len(faults) > 0 {
				t.Errorf("report %d: %q", i, faults)
			}
			if i == 0 {
				holds(t, "the page", text, awkward...)
			}
		}
		// The same checks must catch a bad page.
		const bad = `<img src="absent.png"><svg width="900"><text x="0" y="20">one</text><text x="5" y="20">two</text></svg>`
		if err := os.WriteFile(filepath.Join(dir, "report.html"), []byte(bad), 0o666); err != nil {
			t.Fatal(err)
		}
		_, faults := browser.open(t, dir)
		holds(t, "the list of faults", strings.Join(faults, "\n"), "one overlaps two", "scrolls sideways", "request: file:", "console: ")
	})
}

func svgTexts(t *testing.T, path string) (texts string) {
	decoder := xml.NewDecoder(strings.NewReader(read(t, path)))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts += string(text)
		}
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out[max(0, len(out)-1500):])
	}
	return string(out)
}

type browser struct {
	ctx    context.Context
	mu     sync.Mutex
	events []string // requests and console messages
}

func newBrowser(t *testing.T) *browser {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx,
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true))
	t.Cleanup(cancel)
	b := new(browser)
	b.ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	err := chromedp.Listen(b.ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			b.events = append(b.events, "request: "+e.Request.URL)
		case *log.EventEntryAdded:
			b.events = append(b.events, "console: "+e.Entry.Text)
		case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
			b.events = append(b.events, "console: a script ran")
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// layoutFaults lists labels that overlap or leave their figure, and a page wider than its window.
const layoutFaults = `(() => {
	const faults = [...document.querySelectorAll("script")].map(() => "a script");
	if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
	for (const svg of document.querySelectorAll("svg")) {
		const frame = svg.getBoundingClientRect(), where = " in " + svg.ariaLabel;
		const labels = [...svg.querySelectorAll("text")].map(e => ({text: e.textContent, box: e.getBoundingClientRect()}));
		labels.forEach(({text, box: a}, i) => {
			if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom) faults.push(text + " is cut off" + where);
			for (const {text: other, box: b} of labels.slice(i + 1)) {
				const across = Math.min(a.right, b.right) - Math.max(a.left, b.left), down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
				if (across > 1 && down > 1) faults.push(text + " overlaps " + other + where);
			}
		});
	}
	return faults;
})()`

// open checks a report in a wide and a narrow window, and returns its text and its faults.
func (b *browser) open(t *testing.T, dir string) (text string, faults []string) {
	t.Helper()
	page := (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(dir, "report.html"))}).String()
	navigated := chromedp.Do(b.ctx, chromedp.Navigate(page))
	for _, width := range []int64{1280, 375} {
		resized := chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 800))
		found, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](layoutFaults))
		if err := errors.Join(navigated, resized, err); err != nil {
			t.Fatal(err)
		}
		faults = append(faults, found...)
	}
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
	if err != nil {
		t.Fatal(err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	faults, b.events = append(faults, b.events...), nil
	return text, slices.DeleteFunc(faults, func(fault string) bool { return fault == "request: "+page })
}
