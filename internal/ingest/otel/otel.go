// Package otel turns OpenTelemetry exports into traces.
package otel

import (
	"errors"
	"io"

	"killchain/internal/trace"
)

// Is reports whether one JSON value is an export or a span that AddJSON reads.
func Is([]byte) bool { return false }

// IsProto reports whether the start of a file looks like OTLP protobuf.
func IsProto([]byte) bool { return false }

// A Collector gathers one file's spans. The zero value is ready.
type Collector struct{}

// AddJSON takes the spans of one JSON value.
func (c *Collector) AddJSON([]byte) error { return errors.ErrUnsupported }

// AddProto takes the spans of an OTLP protobuf file.
func (c *Collector) AddProto(io.Reader) error { return errors.ErrUnsupported }

// A Run is one OpenTelemetry trace.
type Run struct {
	ID      string // the trace id, in hex
	Service string
	Trace   trace.Trace
}

// Runs lists the traces that have a model or tool span, in order of start.
func (c *Collector) Runs(trace.Observation) []Run { return nil }
