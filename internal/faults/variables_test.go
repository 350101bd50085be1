//go:build linux

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/structs"
)

// sender is a way to have a request answered.
type sender func(context.Context, request) (outcome, error)

// overRPC goes to whichever server answers, and repeats a request as it moves on.
func overRPC(c *client.Client) sender {
	return func(ctx context.Context, r request) (o outcome, err error) {
		key := structs.VariableKey{Path: r.path}
		switch r.verb {
		case read:
			found, _, err := c.Variable(ctx, key, structs.Wait{})
			if err == nil {
				o.version = version{found.Items["value"], found.ModifyIndex}
			} else if !errors.Is(err, structs.ErrNotFound) {
				return o, err
			}
			return o, nil
		case remove:
			_, err := c.DeleteVariable(ctx, key, structs.WriteOptions{})
			return o, err
		}
		var check *uint64
		if r.verb == checkAndSet {
			check = &r.expected.index
		}
		info, err := c.PutVariable(ctx, structs.Variable{
			VariableInfo: structs.VariableInfo{VariableKey: key}, Items: map[string]string{"value": r.value},
		}, structs.WriteOptions{IfModifyIndex: check})
		if errors.Is(err, structs.ErrConflict) {
			return outcome{refused: true}, nil
		}
		return outcome{version: version{r.value, info.ModifyIndex}}, err
	}
}

// overHTTP keeps to one server, whatever becomes of it.
func (c *cluster) overHTTP(server *agent, query string) sender {
	return func(ctx context.Context, r request) (outcome, error) {
		method, path, body := http.MethodPut, "/v1/var/"+r.path+"?"+query, fmt.Sprintf(`{"Items": {"value": %q}}`, r.value)
		switch r.verb {
		case read:
			method, body = http.MethodGet, ""
		case remove:
			method, body = http.MethodDelete, ""
		case checkAndSet:
			path += fmt.Sprintf("&cas=%d", r.expected.index)
		}
		switch status, reply, err := c.request(ctx, server, method, path, body); {
		case err != nil:
			return outcome{}, err
		case status == http.StatusConflict:
			return outcome{refused: true}, nil
		case status == http.StatusNoContent, status == http.StatusNotFound && r.verb == read:
			return outcome{}, nil
		case status == http.StatusOK:
			var variable structs.Variable
			err = json.Unmarshal(reply, &struct {
				Items       *map[string]string
				ModifyIndex *uint64
			}{&variable.Items, &variable.ModifyIndex})
			return outcome{version: version{variable.Items["value"], variable.ModifyIndex}}, err
		default:
			return outcome{}, fmt.Errorf("%s answers %d: %s", server, status, reply)
		}
	}
}

func (s sender) within(ctx context.Context) func(request) (outcome, error) {
	return func(r request) (outcome, error) { return s(ctx, r) }
}
