import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

/**
 * Says what Java's converters, transforms and predicates make of the case on each line of its input.
 *
 * <p>A case is {reader, steps, writer, records}. The converters and steps are settings, with the class under "type";
 * a predicate among the steps drops the records for which it does not hold. A record is {topic, timestamp, key, value,
 * headers}. The answer is {refused}, or a list that has for each record null if it was dropped, {failed}, or {topic,
 * key, value, headers} as the writer gives them.
 */
@SuppressWarnings("unchecked")
class Oracle {
    static final ObjectMapper JSON = new ObjectMapper();
    static final HeaderConverter HEADERS = new SimpleHeaderConverter();

    final Converter reader;
    final HeaderConverter writer;
    final List<UnaryOperator<SinkRecord>> steps = new ArrayList<>();

    public static void main(String[] arguments) throws Exception {
        var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        var out = new PrintStream(System.out, false, UTF_8);
        for (String line; (line = in.readLine()) != null; ) {
            out.println(JSON.writeValueAsString(answer(JSON.readTree(line))));
        }
        out.flush();
    }

    static Object answer(JsonNode question) throws ReflectiveOperationException {
        Oracle oracle;
        try {
            oracle = new Oracle(question);
        } catch (RuntimeException refusal) {
            return Map.of("refused", refusal.toString());
        }
        var results = new ArrayList<>();
        for (JsonNode record : question.get("records")) {
            try {
                results.add(oracle.run(record));
            } catch (RuntimeException failure) {
                results.add(Map.of("failed", failure.toString()));
            }
        }
        return results;
    }

    Oracle(JsonNode question) throws ReflectiveOperationException {
        reader = (Converter) create(question.get("reader"));
        reader.configure(keys(question.get("reader")), false);
        // SimpleHeaderConverter has only this interface, and the others have both.
        writer = (HeaderConverter) create(question.get("writer"));
        var writerKeys = keys(question.get("writer"));
        writerKeys.put("converter.type", "header");
        writer.configure(writerKeys);
        for (JsonNode settings : question.get("steps")) {
            Object step = create(settings);
            ((org.apache.kafka.common.Configurable) step).configure(keys(settings));
            steps.add(step instanceof Predicate
                    ? record -> ((Predicate<SinkRecord>) step).test(record) ? record : null
                    : ((Transformation<SinkRecord>) step)::apply);
        }
    }

    Object run(JsonNode input) {
        SinkRecord record = read(input);
        for (var step : steps) {
            record = step.apply(record);
            if (record == null) {
                return null;
            }
        }
        var result = new HashMap<String, Object>();
        result.put("topic", record.topic());
        result.put("key", write(record.keySchema(), record.key()));
        result.put("value", write(record.valueSchema(), record.value()));
        var headers = new ArrayList<>();
        for (Header header : record.headers()) {
            headers.add(Arrays.asList(header.key(), write(header.schema(), header.value())));
        }
        result.put("headers", headers);
        return result;
    }

    SinkRecord read(JsonNode input) {
        String topic = input.get("topic").textValue();
        SchemaAndValue key = reader.toConnectData(topic, bytes(input.get("key")));
        SchemaAndValue value = reader.toConnectData(topic, bytes(input.get("value")));
        Long timestamp = input.get("timestamp").isNull() ? null : input.get("timestamp").longValue();
        var record = new SinkRecord(topic, 3, key.schema(), key.value(), value.schema(), value.value(),
                5_000_000_000L, timestamp, TimestampType.CREATE_TIME);
        for (JsonNode pair : input.get("headers")) {
            String name = pair.get(0).textValue();
            record.headers().add(name, HEADERS.toConnectHeader(topic, name, bytes(pair.get(1))));
        }
        return record;
    }

    String write(Schema schema, Object value) {
        byte[] bytes = writer.fromConnectHeader("", "", schema, value);
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    static Object create(JsonNode settings) throws ReflectiveOperationException {
        return Class.forName(settings.get("type").textValue()).getConstructor().newInstance();
    }

    static Map<String, Object> keys(JsonNode settings) {
        return JSON.convertValue(settings, HashMap.class);
    }

    static byte[] bytes(JsonNode text) {
        return text.isNull() ? null : text.textValue().getBytes(UTF_8);
    }
}
