package coordinator

import (
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
)

// counters count since the process started.
type counters struct{ recorded, commits, commitNanos, lostWorkers atomic.Int64 }

func (c *Coordinator) serveMetrics() error {
	if c.options.Metrics == "" {
		return nil
	}
	listener, err := net.Listen("tcp", c.options.Metrics)
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics{c}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	c.tasks.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			c.log.Error("metrics are no longer served", "error", err)
		}
	})
	c.closers = append(c.closers, server.Close)
	c.log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return nil
}

// metrics reads the coordinator's figures at each scrape. The page needs no token,
// so it holds counts and no names.
type metrics struct{ *Coordinator }

func (metrics) Describe(chan<- *prometheus.Desc) {} // which are there depends on who leads

func (m metrics) Collect(out chan<- prometheus.Metric) {
	emit := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("poda_"+name, help, nil, nil), kind, value)
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	emit(counter, "cells_recorded_total", "Cells recorded while this coordinator led.", float64(m.counts.recorded.Load()))
	emit(counter, "commits_total", "Batches of results committed.", float64(m.counts.commits.Load()))
	emit(counter, "commit_seconds_total", "Time spent storing and committing them.", time.Duration(m.counts.commitNanos.Load()).Seconds())
	emit(counter, "workers_lost_total", "Workers that died or fell silent.", float64(m.counts.lostWorkers.Load()))
	emit(gauge, "raft_term", "Raft's term, which rises at each election.", float64(m.replica.Term()))
	emit(gauge, "voters", "Coordinators in the cluster.", float64(len(m.replica.Members())))

	var studies, left, failed float64
	m.replica.View(func(s *ledger.State) {
		for _, st := range s.Studies() {
			p := st.Progress()
			if failed += float64(p.Failed); st.Running() {
				studies, left = studies+1, left+float64(p.Total-p.Done-p.Failed)
			}
		}
	})
	emit(gauge, "studies_running", "Studies with cells left.", studies)
	emit(gauge, "cells_left", "Cells of running studies that have not ended.", left)
	emit(gauge, "cells_failed", "Failed cells of all studies.", failed)

	var leading, workers, jobs, leased float64
	if l := m.currentLeader(); l != nil {
		leading = 1
		for _, w := range l.workers() {
			workers, jobs, leased = workers+1, jobs+float64(w.Jobs), leased+float64(w.Cells)
		}
	}
	emit(gauge, "leader", "1 if this coordinator leads.", leading)
	emit(gauge, "workers", "Workers connected to this coordinator.", workers)
	emit(gauge, "worker_jobs", "Their cores.", jobs)
	emit(gauge, "cells_leased", "Cells that they hold.", leased)
}
