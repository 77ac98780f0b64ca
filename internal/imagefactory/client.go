package imagefactory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

const maxAnswerBytes = 4096

var (
	// ErrRefused means that the server answered, and did not do what was asked.
	ErrRefused = errors.New("the server refuses")

	sha1Pattern = regexp.MustCompile(`^[0-9a-f]{40}\b`)
)

// Register makes a schematic known to a factory, which serves nothing for one that it has not been sent.
// A static mirror gives ErrRefused, and serves what it holds all the same.
func Register(ctx context.Context, client *http.Client, factory string, schematic Schematic) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, join(factory, "schematics"), bytes.NewReader(schematic.YAML()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/yaml")
	_, err = send(client, request)
	return err
}

// Checksum returns the SHA-1, in hex, that a mirror keeps beside an asset, or "" if the server has none.
func Checksum(ctx context.Context, client *http.Client, assetURL string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, assetURL+ChecksumSuffix, nil)
	if err != nil {
		return "", err
	}
	answer, err := send(client, request)
	if errors.Is(err, ErrRefused) {
		return "", nil
	}
	return sha1Pattern.FindString(strings.ToLower(strings.TrimLeft(answer, "\uFEFF \r\n"))), err
}

func send(client *http.Client, request *http.Request) (string, error) {
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return "", fmt.Errorf("%w: %s", ErrRefused, response.Status)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return string(answer), err
}
