package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"

	"github.com/drover-sched/drover/structs"
)

// maxOutput is how many bytes of a reply, or of a script's output, are kept.
const maxOutput = 4096

// outcome is what one run of a check found.
type outcome struct {
	verdict  structs.CheckStatus
	summary  string // in our own words, and so fit for a task event
	output   string // in the words of what was probed
	httpCode int
}

func (o outcome) text() string { return strings.ToValidUTF8(cmp.Or(o.output, o.summary), "\uFFFD") }

// A probe's error means that it got no answer to judge.
var networkProbes = map[string]func(context.Context, *definition) (outcome, error){
	"http": probeHTTP, "tcp": probeTCP, "grpc": probeGRPC,
}

// probe runs a check once, within its timeout.
func (s *Set) probe(ctx context.Context, d *definition) outcome {
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	run := networkProbes[d.Type]
	if d.Type == "script" {
		run = s.probeScript
	}
	result, err := run(ctx, d)
	if err == nil {
		return result
	}
	if ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("timed out after %s", d.Timeout)
	} else if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The URL may hold a secret.
	}
	failed := outcome{verdict: structs.CheckFailing, summary: err.Error()}
	if result.output != "" {
		failed.output = failed.summary + "\n" + result.output
	}
	return failed
}

func probeTCP(ctx context.Context, d *definition) (outcome, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", d.target)
	if err != nil {
		return outcome{}, err
	}
	_ = conn.Close() // Connecting was the test.
	return outcome{verdict: structs.CheckPassing, summary: "connected to " + d.target}, nil
}

func (s *Set) probeScript(ctx context.Context, d *definition) (outcome, error) {
	var output head
	command := structs.Command{Args: append([]string{d.Command}, d.Args...)}
	code, err := s.cfg.Exec(ctx, d.Task, command, structs.Streams{Stdout: &output, Stderr: &output})
	result := outcome{verdict: structs.CheckFailing, summary: fmt.Sprintf("exit code %d", code), output: output.String()}
	switch code {
	case 0:
		result.verdict = structs.CheckPassing
	case 1:
		result.verdict = structs.CheckWarning
	}
	return result, cmp.Or(err, ctx.Err()) // The code of a script that was killed means nothing.
}

// head keeps the first maxOutput bytes that any goroutine writes to it.
type head struct {
	mu   sync.Mutex
	kept []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept = append(h.kept, p[:min(len(p), maxOutput-len(h.kept))]...)
	return len(p), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.kept)
}
