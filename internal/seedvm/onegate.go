package seedvm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	gateTimeout = 20 * time.Second
	maxGateBody = 8 << 20
)

// gate is a VM's client of OneGate, through which it reads and writes its own user template.
type gate struct {
	endpoint, token, vmID string
}

// gateClient takes no proxy and no redirect, either of which would carry the token elsewhere.
var gateClient = &http.Client{
	Timeout:       gateTimeout,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// read returns the attributes that have a single value.
func (g gate) read(ctx context.Context) (map[string]string, error) {
	body, err := g.call(ctx, http.MethodGet, "")
	if err != nil {
		return nil, err
	}
	var answer struct {
		VM struct {
			UserTemplate map[string]any `json:"USER_TEMPLATE"`
		}
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return nil, fmt.Errorf("OneGate's answer is unreadable: %w", err)
	}
	attributes := map[string]string{}
	for name, value := range answer.VM.UserTemplate {
		if text, single := value.(string); single {
			attributes[name] = text
		}
	}
	return attributes, nil
}

// unfitForGate matches what OneGate's own quoting would mangle, and all else but plain text.
var unfitForGate = regexp.MustCompile(`[^A-Za-z0-9./:;_()'@%*+-]+`)

// write merges attributes in one step.
func (g gate) write(ctx context.Context, attributes map[string]string) error {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		lines = append(lines, name+`="`+strings.TrimSpace(unfitForGate.ReplaceAllString(attributes[name], " "))+`"`)
	}
	_, err := g.call(ctx, http.MethodPut, strings.Join(lines, "\n"))
	return err
}

func (g gate) call(ctx context.Context, method, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(g.endpoint, "/")+"/vm", strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "text/plain")
	request.Header.Set("X-ONEGATE-TOKEN", g.token)
	request.Header.Set("X-ONEGATE-VMID", g.vmID)
	response, err := gateClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("reaching OneGate: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxGateBody))
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("OneGate answers %s: %.200s", response.Status, answer)
	}
	return answer, err
}
