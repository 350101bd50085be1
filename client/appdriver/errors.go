package appdriver

import (
	"errors"
	"fmt"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

// Error is a call that failed. Through it, [errors.Is] finds the cause's [structs.ErrorKind] or the context's error.
type Error struct {
	Op       string // the name of the method
	App      string // its key; empty if the call was about no one app
	Instance string // the app's instance ID, if it has one
	Node     string // as it was given, if the call was about a node
	Err      error  // the cause
}

// Error names the call, the app and the node, and then gives the cause.
func (e *Error) Error() string {
	text := e.Op
	if e.App != "" {
		text += fmt.Sprintf(" app %q", e.App)
	}
	if e.Instance != "" {
		text += fmt.Sprintf(" instance %q", e.Instance)
	}
	if e.Node != "" {
		text += fmt.Sprintf(" node %q", e.Node)
	}
	return text + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Obstacles returns what was in the way of a wait, or nil if the cause is another.
func (e *Error) Obstacles() []diagnosis.Obstacle {
	if unmet, ok := errors.AsType[*diagnose.Unmet](e.Err); ok {
		return unmet.Obstacles
	}
	return nil
}

// failure names the call and the app in an error, which may be nil, or be that of a node already.
func (a *App) failure(op string, err error) error {
	if err == nil {
		return nil
	}
	named := &Error{Op: op, App: a.Key(), Instance: a.instance, Err: err}
	if ofNode, ok := errors.AsType[*Error](err); ok {
		named.Node, named.Err = ofNode.Node, ofNode.Err
	}
	return named
}

// get runs a call that needs the app to have been scheduled.
func get[T any](op string, app *App, call func() (T, error)) (value T, err error) {
	switch {
	case app == nil || app.spec == nil:
		return value, &Error{Op: op, Err: structs.ErrInvalid.Withf("the app is not one that Schedule returned")}
	case !app.owned:
		return value, app.failure(op, structs.ErrConflict.Withf("it was never scheduled: %v", app.err))
	}
	value, err = call()
	return value, app.failure(op, err)
}

// do is get for a call with no result.
func do(op string, app *App, call func() error) error {
	_, err := get(op, app, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// undo is do for a call that clears up. An app that was never scheduled has nothing to clear.
func undo(op string, app *App, call func() error) error {
	if app != nil && app.spec != nil && !app.owned {
		return nil
	}
	return do(op, app, call)
}

// unlessGone takes a record that no longer exists for deleted.
func unlessGone(_ structs.Receipt, err error) error {
	if errors.Is(err, structs.ErrNotFound) {
		return nil
	}
	return err
}
