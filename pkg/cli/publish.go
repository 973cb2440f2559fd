package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/report"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
)

func defaultFolder(s *study.Study) string { return filepath.Join("results", result.FileName(s.Name)) }

// fetch writes the results so far of a study on a cluster into dir, or its default folder.
func (a *app) fetch(ctx context.Context, c *client.Client, id, dir string) error {
	s, err := c.Study(ctx, id)
	if err != nil {
		return err
	}
	if dir == "" {
		dir = defaultFolder(s)
	}
	folder, err := result.OpenFolder(dir, s.Name)
	if err != nil {
		return badInput(err)
	}
	return a.publish(ctx, c, id, s, folder)
}

// publish writes the results folder and prints the verdicts. It fails if any cell did.
func (a *app) publish(ctx context.Context, c *client.Client, id string, s *study.Study, folder *result.Folder) error {
	var table *result.Table
	var verdicts *analysis.Analysis
	s = s.RelativeTo(folder.Dir)
	err := folder.Publish(func(dir string) (err error) {
		table, err = result.Write(dir, s, func(each func(int, result.Record) error) error { return c.Records(ctx, id, each) })
		if err != nil {
			return err
		}
		if verdicts, err = analysis.Study(table); err != nil {
			return err
		}
		return report.Write(dir, table, verdicts)
	})
	if err != nil {
		return err
	}
	if err := report.Text(a.stdout, table, verdicts); err != nil {
		return err
	}
	a.notef("The report is %s", filepath.Join(folder.Dir, "report.html"))
	return failedCells(table)
}

// failedCells returns an error with the first cause of each dataset and method, if any cell failed.
func failedCells(t *result.Table) error {
	const maxShown = 10
	var causes []string
	for data, d := range t.Datasets {
		for method, m := range t.Study.Methods {
			for replicate, c := range t.Cells(data, method) {
				if c.Status == cell.Failed && len(causes) < maxShown {
					causes = append(causes, fmt.Sprintf("%s, %s, replicate %d: %s", d.Name, m.Name, replicate+1, c.Message))
					break
				}
			}
		}
	}
	if len(causes) == 0 {
		return nil
	}
	return fmt.Errorf("%d of the cells failed; running the study again retries them\n%s", t.Count(cell.Failed), strings.Join(causes, "\n"))
}
