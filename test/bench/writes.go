package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// The API server prints a series' labels in the order of their names.
var requestSeries = regexp.MustCompile(`(?m)^apiserver_request_total\{code="(\d+)",.*,resource="([^"]+)",.*,verb="([A-Z]+)",.*\} (\S+)$`)

const refusedWrites = "refused, of all kinds"

// readWrites returns how many writes the API server has been asked for, by resource.
func readWrites(ctx context.Context, config *rest.Config) (map[string]int, error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	metrics, err := server.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's metrics: %w", err)
	}
	return parseWrites(string(metrics))
}

func parseWrites(metrics string) (map[string]int, error) {
	writes := map[string]int{}
	for _, match := range requestSeries.FindAllStringSubmatch(metrics, -1) {
		code, resource, verb := match[1], match[2], match[3]
		if !slices.Contains([]string{"POST", "PUT", "PATCH", "APPLY", "DELETE"}, verb) {
			continue
		}
		count, err := strconv.ParseFloat(match[4], 64)
		if err != nil {
			return nil, err
		}
		if code[0] != '2' {
			resource = refusedWrites
		}
		writes[resource] += int(count)
	}
	return writes, nil
}
