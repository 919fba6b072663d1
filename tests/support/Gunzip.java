import java.io.FileInputStream;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.zip.GZIPInputStream;

/** Prints the SHA-256 of what each gzip file holds. */
class Gunzip {
    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            try (var input = new GZIPInputStream(new FileInputStream(path), 1 << 16)) {
                input.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
            }
            System.out.println(HexFormat.of().formatHex(digest.digest()));
        }
    }
}
