package daemon

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/agent"
	"github.com/drover-sched/drover/structs"
)

// clientAPI is the HTTP API of an agent that has no server: what only its node knows.
func clientAPI(node *agent.Agent) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/client/fs/logs/{alloc}", func(w http.ResponseWriter, r *http.Request) {
		serveLogs(node, w, r)
	})
	mux.HandleFunc("GET /v1/agent/health", func(w http.ResponseWriter, _ *http.Request) {
		_ = jsonTo(w).Encode(api.AgentHealthResponse{Client: &api.AgentHealth{Ok: true, Message: "ok"}})
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this agent is only a client, and serves only its tasks' logs; use the server's HTTP address", http.StatusNotImplemented)
	})
	return mux
}

func jsonTo(w http.ResponseWriter) *json.Encoder {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w)
}

func serveLogs(node *agent.Agent, w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	follow, badFollow := strconv.ParseBool(cmp.Or(query.Get("follow"), "false"))
	offset, badOffset := strconv.ParseInt(cmp.Or(query.Get("offset"), "0"), 10, 64)
	if badFollow != nil || badOffset != nil {
		http.Error(w, "follow must be true or false, and offset a whole number", http.StatusBadRequest)
		return
	}
	logs, err := node.Logs(r.Context(), agent.LogRequest{
		AllocID: r.PathValue("alloc"), Task: query.Get("task"), Stream: agent.Stream(query.Get("type")),
		Follow: follow, Offset: offset, FromEnd: query.Get("origin") == api.OriginEnd,
	})
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	defer logs.Close()
	frames, out, buffer := jsonTo(w), http.NewResponseController(w), make([]byte, 64<<10)
	for out.Flush() == nil {
		n, err := logs.Read(buffer)
		if frames.Encode(api.StreamFrame{Data: buffer[:n]}) != nil || errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			panic(http.ErrAbortHandler) // so that the reader cannot take this for the end
		}
	}
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, structs.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, structs.ErrInvalid):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}
