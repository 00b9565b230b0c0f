package json

import "bytes"

// Detect returns Lines or Document if head, the start of a file's text, is JSON, and otherwise "".
func Detect(head []byte) string {
	for head = bytes.TrimSpace(head); isComment(head); head = bytes.TrimSpace(head) {
		_, next := lineEnd(head, 0, true)
		head = head[next:]
	}
	s := scanner{data: head}
	switch first, second := s.at(0), s.at(s.skipSpace(1)); {
	case first == '[' && second == '{':
		return Document
	case first == '[':
		// A list of anything else is JSON if it stands alone, and not a title or a first cell in brackets.
		end, _ := s.value(0, 0)
		if end < 0 && s.failure != failedSyntax || end == len(head) || end > 0 && s.at(s.skipSpace(end)) == '[' {
			return Document
		}
	case first == '{' && (second == '"' || second == '}' || second == '\'' || s.at(1) == '\n' || s.at(1) == '\r'):
		return detectObjects(&s)
	}
	return byLines(head, "")
}

// detectObjects judges text that starts like an object.
func detectObjects(s *scanner) string {
	head := s.data
	end, _ := s.value(0, 0)
	if end < 0 && s.failure == failedSyntax {
		return byLines(head, Document)
	}
	if s.failure == failedDepth {
		return Document
	}
	if end < 0 {
		end = s.failedAt
	}
	next := s.skipSpace(end)
	endsLine := next == len(head) || countLines(head[end:next]) > 0
	switch {
	case countLines(head[:end]) > 0 && !cutFirstLine(head[:end], s.failure):
		return Document
	case endsLine:
		return Lines
	case head[next] == '{':
		return Document // concatenated without line breaks, so the line has no bound
	case head[next] == ',' && s.at(s.skipSpace(next+1)) == '{':
		return byLines(head, Document) // a list without its brackets
	}
	return byLines(head, "") // or JSON in the first cell of a delimited row
}

// cutFirstLine recognises a first line that ends after a colon, and so takes the only other line for its value.
func cutFirstLine(value []byte, failure failure) bool {
	return failure == failedShort && countLines(bytes.TrimSpace(value)) == 1 && byLines(value, "") == Lines
}

// byLines returns Lines if at least half of the first lines are objects that start in the first column.
func byLines(head []byte, otherwise string) string {
	var lines, objects, broken int
	for start := 0; start < len(head) && lines < 50; {
		end, next := lineEnd(head, start, true)
		line := bytes.TrimRight(bytes.TrimPrefix(head[start:end], []byte{0x1E}), ", \t")
		start = next
		if len(line) == 0 || isComment(line) {
			continue
		}
		lines++
		s := scanner{data: line}
		switch end, _ := s.value(0, 0); {
		case line[0] != '{':
		case end == len(line):
			objects++
		case end < 0 && len(line) > 1:
			broken++
		}
	}
	if objects > 0 && 2*(objects+broken) >= lines {
		return Lines
	}
	return otherwise
}
