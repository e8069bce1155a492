import java.io.*;
import java.lang.invoke.MethodType;
import java.lang.reflect.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.jar.*;

/**
 * Initialises classes and calls methods with made-up arguments, as compiled_calls.py describes.
 *
 * <p>Its arguments are a file of orders and, if there is a second, a file to write once all have been tried. It follows
 * the orders whose number is CI_CALL, or -1. An order's fields are apart by tabs.
 *
 * <pre>
 * path ENTRY                                      of the class path
 * NUMBER jar FILE                                 initialise each class, and make each service provider
 * NUMBER class NAME
 * NUMBER method CLASS NAME DESCRIPTOR KINDS TYPE  KINDS has a letter for each parameter; TYPE is that of `this`
 * </pre>
 */
public class CiCaller {
    private static final int CANNOT_MAKE_UP = 113, WAITS = 114;
    private static final long HEAD_START_MILLISECONDS = 500, PATIENCE_MILLISECONDS = 4_000;
    private static final int MAX_DEPTH = 3;

    private static final Map<Character, String> texts = new HashMap<>();
    private static final List<Thread> calls = new ArrayList<>();
    private static volatile int status;
    private static ClassLoader loader;

    private interface Action {
        void run() throws Throwable;
    }

    public static void main(String[] arguments) throws Exception {
        Set<Thread> own = new HashSet<>(Thread.getAllStackTraces().keySet());
        List<String[]> orders = new ArrayList<>();
        for (String line : Files.readAllLines(Paths.get(arguments[0]))) orders.add(line.split("\t", -1));
        for (Scanner input = new Scanner(System.in, "UTF-8").useDelimiter("\0"); input.hasNext(); ) {
            String text = input.next();
            texts.put(text.charAt(0), text.substring(1));
        }
        loader = loaderFor(orders);
        enterWorld();
        // If the code calls `System.exit`, this holds the JVM until the other orders have had their turn.
        java.util.concurrent.CountDownLatch finished = new java.util.concurrent.CountDownLatch(1);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> ignoringErrors(finished::await)));
        String number = System.getenv().getOrDefault("CI_CALL", "-1");
        for (String[] order : orders) if (order[0].equals(number)) follow(order);
        if (arguments.length > 1) Files.write(Paths.get(arguments[1]), "tried".getBytes());
        waitForThreads(own);
        finished.countDown();
        // The code's own shutdown hooks run too, for a while.
        new Thread(() -> System.exit(status)).start();
        Thread.sleep(PATIENCE_MILLISECONDS);
        Runtime.getRuntime().halt(status);
    }

    private static ClassLoader loaderFor(List<String[]> orders) throws IOException {
        List<URL> entries = new ArrayList<>();
        for (String[] order : orders) {
            if (!order[0].equals("path")) continue;
            File entry = new File(order[1]);
            File[] files = entry.getName().equals("*") ? entry.getParentFile().listFiles() : new File[] {entry};
            for (File file : files == null ? new File[0] : files) entries.add(file.toURI().toURL());
        }
        return new URLClassLoader(entries.toArray(new URL[0]));
    }

    private static void enterWorld() {
        System.setProperty("java.awt.headless", "true");
        String world = System.getenv().getOrDefault("CI_WORLD", "");
        if (!world.equals("macOS") && !world.equals("Windows")) return;
        // The JDK's own classes must have seen the real platform.
        ignoringErrors(() -> Class.forName("java.lang.ProcessImpl"));
        ignoringErrors(() -> Class.forName("java.lang.UNIXProcess"));
        System.setProperty("os.name", world.equals("macOS") ? "Mac OS X" : "Windows 11");
    }

    private static void follow(String[] order) throws Exception {
        if (order[1].equals("class")) start(() -> Class.forName(order[2], true, loader));
        if (order[1].equals("method")) start(() -> call(order[2], order[3], order[4], order[5], order[6]));
        if (!order[1].equals("jar")) return;
        try (JarFile jar = new JarFile(order[2], false)) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                String name = entry.getName();
                if (name.endsWith(".class") && !name.startsWith("META-INF/")) {
                    start(() -> Class.forName(name.substring(0, name.length() - 6).replace('/', '.'), true, loader));
                } else if (name.startsWith("META-INF/services/") && !entry.isDirectory()) {
                    for (Scanner lines = new Scanner(jar.getInputStream(entry), "UTF-8"); lines.hasNextLine(); ) {
                        String provider = lines.nextLine().replaceAll("#.*", "").trim();
                        start(() -> Class.forName(provider, true, loader).getConstructor().newInstance());
                    }
                }
            }
        }
    }

    /** Runs an action in a thread of its own, so that one which never returns does not hold up the next. */
    private static void start(Action action) throws InterruptedException {
        Thread thread = new Thread(() -> ignoringErrors(action));
        thread.setContextClassLoader(loader);
        thread.start();
        thread.join(HEAD_START_MILLISECONDS);
        if (thread.isAlive()) calls.add(thread);
    }

    private static void ignoringErrors(Action action) {
        try {
            action.run();
        } catch (Throwable expected) {
            // Made-up arguments, and optional dependencies that are missing, make much code throw.
        }
    }

    /** Waits for the threads that can go on by themselves, and notes whether a call is still under way. */
    private static void waitForThreads(Set<Thread> own) throws InterruptedException {
        for (long waited = 0; waited < PATIENCE_MILLISECONDS; waited += 50) {
            Set<Thread> others = Thread.getAllStackTraces().keySet();
            others.removeIf(thread -> own.contains(thread) || thread.getState() == Thread.State.WAITING);
            if (others.isEmpty() && calls.stream().noneMatch(Thread::isAlive)) return;
            Thread.sleep(50);
        }
        if (calls.stream().anyMatch(Thread::isAlive)) status = WAITS;
    }

    private static void call(String owner, String name, String descriptor, String kinds, String receiver) throws Exception {
        Executable target;
        try {
            Class<?> type = Class.forName(owner, true, loader);
            Class<?>[] parameters = MethodType.fromMethodDescriptorString(descriptor, loader).parameterArray();
            target = name.equals("<init>") ? type.getDeclaredConstructor(parameters) : type.getDeclaredMethod(name, parameters);
        } catch (LinkageError | TypeNotPresentException | ClassNotFoundException missing) {
            status = CANNOT_MAKE_UP;
            return;
        }
        target.setAccessible(true);
        Object[] values = valuesFor(target, kinds, 0);
        if (target instanceof Constructor) {
            ((Constructor<?>) target).newInstance(values);
            return;
        }
        boolean isStatic = Modifier.isStatic(target.getModifiers());
        Object self = isStatic ? null : instanceOf(Class.forName(receiver, true, loader), 0);
        if (self == null && !isStatic) status = CANNOT_MAKE_UP;
        else ((Method) target).invoke(self, values);
    }

    private static Object[] valuesFor(Executable target, String kinds, int depth) throws Exception {
        Class<?>[] types = target.getParameterTypes();
        Object[] values = new Object[types.length];
        for (int at = 0; at < types.length; at++) values[at] = madeUp(types[at], at < kinds.length() ? kinds.charAt(at) : 't', depth);
        return values;
    }

    private static Object madeUp(Class<?> type, char kind, int depth) throws Exception {
        String text = texts.get(kind), file = texts.get(kind == 'd' ? 'd' : 'p');
        if (type == void.class) return null;
        Class<?> boxed = MethodType.methodType(type).wrap().returnType();
        Object[] ready = {
            text, 1, 1L, true, 1.0, 1f, (short) 1, (byte) 1, 'a', text.getBytes(), text.toCharArray(), Object.class,
            new File(file), Paths.get(file), new URI(texts.get('u')), new URL(texts.get('u')),
            new ArrayList<>(Arrays.asList(text)), new HashSet<>(Arrays.asList(text)),
            new HashMap<>(Collections.singletonMap("name", text)), Optional.of(text),
            new ByteArrayInputStream(text.getBytes()), new ByteArrayOutputStream(), new StringReader(text), new StringWriter(),
            java.nio.charset.StandardCharsets.UTF_8, loader,
        };
        for (Object value : ready) if (boxed.isInstance(value)) return value;
        if (depth >= MAX_DEPTH) return null;
        if (type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), 1);
            Array.set(array, 0, madeUp(type.getComponentType(), kind, depth + 1));
            return array;
        }
        if (type.isInterface()) {
            InvocationHandler answers = (proxy, method, given) -> madeUp(method.getReturnType(), kind, depth + 1);
            try {
                return java.lang.reflect.Proxy.newProxyInstance(loader, new Class<?>[] {type}, answers);
            } catch (IllegalArgumentException sealed) {
                return null;
            }
        }
        return instanceOf(type, depth + 1);
    }

    /** Returns an object from the first constructor that works, or else one with empty fields. Null if there is none. */
    private static Object instanceOf(Class<?> type, int depth) {
        try {
            if (type.isEnum()) return type.getEnumConstants()[0];
            if (Modifier.isAbstract(type.getModifiers())) return null;
            Constructor<?>[] constructors = type.getDeclaredConstructors();
            Arrays.sort(constructors, Comparator.<Constructor<?>>comparingInt(Constructor::getParameterCount).thenComparing(Object::toString));
            // A constructor of the JDK's would take the made-up text for a host or a file.
            boolean isOfJdk = type.getClassLoader() != loader;
            for (Constructor<?> constructor : constructors) {
                if (isOfJdk && constructor.getParameterCount() > 0) return null;
                try {
                    constructor.setAccessible(true);
                    return constructor.newInstance(valuesFor(constructor, "", depth));
                } catch (Exception refused) {
                    continue;
                }
            }
            Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return isOfJdk ? null : field.getType().getMethod("allocateInstance", Class.class).invoke(field.get(null), type);
        } catch (Exception | LinkageError failed) {
            return null;
        }
    }
}
