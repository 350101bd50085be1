package services

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/drover-sched/drover/structs"
)

// This file speaks the one call of grpc.health.v1. Each of its two messages has
// one field, which is too little to bring in gRPC and protobuf for.

const (
	healthMethod = "/grpc.health.v1.Health/Check"
	framePrefix  = 5 // a flag for compression, and the length

	// A field's key is its number, shifted left by 3, and its wire type.
	keyOfService = 1<<3 | 2
	keyOfStatus  = 1 << 3

	serving = 1
)

var (
	servingStatuses = map[uint64]string{0: "UNKNOWN", serving: "SERVING", 2: "NOT_SERVING", 3: "SERVICE_UNKNOWN"}
	grpcFaults      = map[string]string{
		"5": "the server does not know that grpc_service", "12": "the server does not implement grpc.health.v1.Health",
	}
	errNotHealth = errors.New("the reply is not a gRPC health message")
)

func probeGRPC(ctx context.Context, d *definition) (outcome, error) {
	scheme, transport := "http", d.transport(ctx)
	if d.GRPCUseTLS {
		scheme = "https"
	}
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP2(d.GRPCUseTLS)
	transport.Protocols.SetUnencryptedHTTP2(!d.GRPCUseTLS)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, scheme+"://"+d.target+healthMethod, bytes.NewReader(healthRequest(d.GRPCService)))
	if err != nil {
		return outcome{}, err
	}
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}, "User-Agent": {userAgent}}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return outcome{}, err
	}
	defer reply.Body.Close()
	return judgeGRPC(reply)
}

func healthRequest(service string) []byte {
	message := append(binary.AppendUvarint([]byte{keyOfService}, uint64(len(service))), service...)
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

func judgeGRPC(reply *http.Response) (outcome, error) {
	if reply.StatusCode != http.StatusOK {
		return outcome{}, fmt.Errorf("%w, but %s", errNotHealth, httpStatus(reply.StatusCode))
	}
	frame, err := io.ReadAll(io.LimitReader(reply.Body, maxOutput))
	if err != nil {
		return outcome{}, err
	}
	// A reply with no message has its trailers among its headers.
	trailer := func(name string) string { return cmp.Or(reply.Trailer.Get(name), reply.Header.Get(name)) }
	switch code := trailer("Grpc-Status"); code {
	case "0":
	case "":
		return outcome{}, errNotHealth
	default:
		message, _ := url.PathUnescape(trailer("Grpc-Message")) // It is only a detail.
		return outcome{output: message[:min(len(message), maxOutput)]}, errors.New(cmp.Or(grpcFaults[code], fmt.Sprintf("gRPC error %.8s", code)))
	}
	status, err := servingStatus(frame)
	result := outcome{verdict: structs.CheckFailing, summary: "gRPC status " + cmp.Or(servingStatuses[status], fmt.Sprint(status))}
	if status == serving {
		result.verdict = structs.CheckPassing
	}
	return result, err
}

// servingStatus reads a reply's first field, which is left out when it is 0.
// Any that a later version adds will follow it.
func servingStatus(frame []byte) (uint64, error) {
	if len(frame) < framePrefix || frame[0] != 0 || int(binary.BigEndian.Uint32(frame[1:])) != len(frame)-framePrefix {
		return 0, errNotHealth
	}
	field, found := bytes.CutPrefix(frame[framePrefix:], []byte{keyOfStatus})
	if !found {
		return 0, nil
	}
	status, size := binary.Uvarint(field)
	if size <= 0 {
		return 0, errNotHealth
	}
	return status, nil
}
