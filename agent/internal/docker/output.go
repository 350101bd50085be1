package docker

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/internal/backoff"
)

const checkpointInterval = 5 * time.Second

// output copies the engine's log of a container into the task's logs, each byte
// once, however often it or the agent is cut off. It is for one goroutine at a time.
type output struct {
	task      driver.Task
	container string
	format    logFormat
	off       bool // there is nothing to copy, or nowhere to put it
	writers   [2]io.WriteCloser

	at      checkpoint
	ahead   [2]int64 // bytes that a killed agent wrote after its last checkpoint
	savedAt time.Time
	unsaved bool
}

func openOutput(task driver.Task, c container.InspectResponse) (*output, error) {
	o := &output{task: task, container: c.ID, savedAt: time.Now()}
	kind := c.HostConfig.LogConfig.Type
	o.format = logFormat{tty: c.Config.Tty, losesNewlines: kind != "json-file", distinctTimes: kind == "local"}
	o.off = task.Logs.Files == 0 || kind == "none"
	if atomicfile.Load(checkpointPath(task), &o.at) == nil { // without one, repeating beats losing
		for i, now := range o.at.withEnds(task.Logs) {
			o.ahead[i] = max(0, now.End-o.at[i].End)
		}
	}
	for i, stream := range streamNames {
		writer, err := task.Logs.Open(stream, func(err error) { task.Note("Output is being dropped: " + err.Error()) })
		if err != nil {
			o.close()
			return nil, err
		}
		o.writers[i] = writer
	}
	return o, nil
}

func (o *output) close() {
	o.save()
	for _, writer := range o.writers {
		if writer != nil {
			writer.Close()
		}
	}
}

func (o *output) save() {
	if !o.unsaved {
		return
	}
	at := o.at.withEnds(o.task.Logs)
	for i := range at {
		at[i].End -= o.ahead[i]
	}
	// If this fails the last checkpoint still holds: there is just more to pass over.
	o.unsaved = atomicfile.Save(checkpointPath(o.task), at) != nil
	o.savedAt = time.Now()
}

// stream copies output as it comes, until ctx ends.
func (o *output) stream(ctx context.Context, d *Driver) {
	var pause backoff.Backoff
	for !o.off {
		e := d.engine.Load()
		err := o.copy(ctx, e, asItComes, o.at.resumeFrom())
		if back, ok := errors.AsType[rewind](err); ok {
			from := o.at.resumeFrom()
			if back.to.Before(from) {
				from = back.to
			}
			err, pause = o.copy(ctx, e, untilNow, from), backoff.Backoff{}
		}
		if errdefs.IsNotImplemented(err) {
			o.giveUp(err)
		}
		if !backoff.Sleep(ctx, pause.Next()) {
			return
		}
	}
}

// rewind ends a live stream that has gone back in time. Either the clock was set
// back, or Docker is sending a file twice, as it may after rotating its log. A
// reading that is not live has no such fault, and so settles which it was.
type rewind struct{ to time.Time }

func (r rewind) Error() string { return "the engine's log went back to " + r.to.String() }

func (o *output) rewinds(e entry) bool {
	last := o.at[e.stream]
	return e.time.Before(last.Time) || o.format.distinctTimes && e.time.Equal(last.Time) && !last.InLine
}

// drain copies what is left of a container that has ended.
func (o *output) drain(ctx context.Context, d *Driver) {
	if o.off {
		return
	}
	var err error
	for range 3 { // an engine that stops in mid-answer does not look unreachable
		err = d.persist(ctx, func(e *engine) error { return o.copy(ctx, e, untilNow, o.at.resumeFrom()) })
		if err == nil || errdefs.IsNotFound(err) || ctx.Err() != nil {
			return
		}
	}
	o.giveUp(err)
}

func (o *output) giveUp(err error) {
	o.off = true
	o.task.Note("Cannot copy the container's output to the task's logs: " + cause(err))
}

// How far a copy goes.
const asItComes, untilNow = true, false

func (o *output) copy(ctx context.Context, e *engine, live bool, from time.Time) error {
	options := client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Timestamps: true, Follow: live}
	latest := o.at.latest()
	if !from.IsZero() {
		options.Since = from.Format(time.RFC3339Nano)
	}
	log, err := e.ContainerLogs(ctx, o.container, options)
	if err != nil {
		return err
	}
	defer log.Close()
	entries, copied := newEntryReader(log, o.format), newReplay(o.at)
	for first := true; ; first = false {
		next, err := entries.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if first && !latest.IsZero() && next.time.After(latest) {
			o.task.Note("Some output may be lost, as the engine's log was rotated before it was read")
			o.ahead = [2]int64{}
		}
		switch {
		case copied.has(next):
		case live && o.rewinds(next):
			return rewind{next.time}
		default:
			o.write(next)
		}
	}
}

func (o *output) write(e entry) {
	written := min(o.ahead[e.stream], int64(len(e.data)))
	o.ahead[e.stream] -= written
	_, _ = o.writers[e.stream].Write(e.data[written:]) // it never fails
	o.at[e.stream].advance(e)
	if o.unsaved = true; time.Since(o.savedAt) > checkpointInterval {
		o.save()
	}
}
