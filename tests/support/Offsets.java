import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.runtime.standalone.StandaloneConfig;
import org.apache.kafka.connect.storage.FileOffsetBackingStore;

/** Offsets FILE [KEY VALUE]...: stores the pairs with Connect's own class, and prints all that the file holds. */
public class Offsets extends FileOffsetBackingStore {
    Offsets(JsonConverter keys) {
        super(keys);
    }

    public static void main(String[] arguments) throws Exception {
        JsonConverter keys = new JsonConverter();
        keys.configure(Map.of("schemas.enable", "false"), true);
        String converter = JsonConverter.class.getName();
        Offsets store = new Offsets(keys);
        store.configure(new StandaloneConfig(Map.of(
                "offset.storage.file.filename", arguments[0],
                "bootstrap.servers", "127.0.0.1:1",
                "key.converter", converter,
                "value.converter", converter)));
        store.start();
        for (int index = 1; index < arguments.length; index += 2) {
            store.set(Map.of(bytes(arguments[index]), bytes(arguments[index + 1])), null).get();
        }
        store.data.forEach((key, value) -> System.out.println(text(key) + "\t" + text(value)));
        store.stop();
    }

    static ByteBuffer bytes(String text) {
        return ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8));
    }

    static String text(ByteBuffer bytes) {
        return new String(bytes.array(), StandardCharsets.UTF_8);
    }
}
